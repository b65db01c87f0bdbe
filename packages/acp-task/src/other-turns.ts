import { notify, type Promptable } from "./attempts.js";
import type { Task } from "./types.js";

type ReadEvents = NonNullable<Promptable["events"]>;

/** A conversation's earlier prompts run first, and their work is not the task's. Resolves with the last `seq`. */
export async function waitForEarlierTurns(events: ReadEvents, task: Task): Promise<number> {
  const { signal } = task;
  const unfinished = new Set<string | undefined>();
  let after = 0;
  for await (const { type, turnId, seq } of events({ until: "now", signal })) {
    if (type === "turn-queued") unfinished.add(turnId);
    if (type === "turn-ended") unfinished.delete(turnId);
    after = seq;
  }
  if (unfinished.size === 0) return after;
  await notify(task, { level: "info", text: "Waiting for the conversation's earlier prompts to end." });
  for await (const { seq } of events({ after, until: "idle", signal })) after = seq;
  return after;
}

/** Anyone can queue a prompt while a task runs, and a snapshot cannot tell whose work a change is. */
export async function warnOfOtherTurns(
  events: ReadEvents,
  task: Task,
  { after, ownTurns }: { after: number; ownTurns: number },
): Promise<void> {
  let queued = 0;
  for await (const { type } of events({ after, until: "now", signal: task.signal })) {
    if (type === "turn-queued") queued++;
  }
  if (queued <= ownTurns) return;
  const text = "The conversation got another prompt during this task, so the changes may include its work.";
  await notify(task, { level: "warning", text });
}
