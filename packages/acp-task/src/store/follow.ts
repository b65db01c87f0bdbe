import { setTimeout as sleep } from "node:timers/promises";
import { RollcallError, TurnError } from "@rollcall/acp-client";
import { fromWire } from "@rollcall/acp-host/link/internal";
import { type ConversationEvent, createRuntime } from "@rollcall/acp-runtime";
import { toAgentEvent } from "@rollcall/acp-runtime/internal";
import { abortError, omit, textAt } from "@rollcall/helpers";
import type { TaskEvent, TaskResult } from "../types.js";
import type { TaskFolder } from "./folder.js";
import { endingOf } from "./record.js";

const pollMs = 50;

export interface Following {
  /** Stops following. The task goes on. */
  signal?: AbortSignal;
  onEvent?(this: void, event: TaskEvent): unknown;
  /** Sees the same events as the log has them. */
  onLogged?(this: void, event: ConversationEvent): void;
}

/** Gives the events of a task's latest run from its conversation's log, whichever process runs it, and then its result. */
export async function followTask(
  folder: TaskFolder,
  { signal, onEvent, onLogged }: Following,
): Promise<TaskResult> {
  let after: number | undefined;
  let isInTask = false;
  for (let isRunning = true; isRunning; ) {
    // Asked first: a task that ends during the read has then logged all that it did.
    isRunning = await folder.isRunning();
    const record = folder.read();
    const { name, stateDir } = folder.conversation(record);
    after ??= record.after;
    const events = createRuntime({ stateDir }).events(name, {
      after,
      until: isRunning ? "idle" : "now",
      signal,
    });
    try {
      for await (const event of events) {
        after = event.seq;
        const isOwn = "taskId" in event && event.taskId === folder.id;
        isInTask ||= isOwn && event.type === "task-started";
        if (!isInTask) continue;
        onLogged?.(event);
        if (isOwn && event.type === "task-ended") {
          isInTask = false;
          break;
        }
        const shown = toTaskEvent(event);
        if (shown) await onEvent?.(shown);
      }
    } catch (error) {
      // Its copy is still being made, its agent never started, or the user removed the conversation.
      if (textAt(error, "code") !== "conversation-not-found") throw error;
    }
    if (signal?.aborted) throw abortError(signal, `The wait for ${folder.id}`);
    if (isRunning && (await folder.isRunning())) await sleep(pollMs);
  }
  if (!endingOf(folder.read())) {
    const message = `The task ${folder.id} was interrupted: its process ended`;
    const hint = `To go on: rollcall tasks resume ${folder.id}`;
    throw new RollcallError("task-interrupted", message, { hint });
  }
  const result = folder.readResult();
  if (result.error) throw new TurnError(fromWire(result.error), result);
  return result;
}

function toTaskEvent(event: ConversationEvent): TaskEvent | undefined {
  if (event.type === "request" || event.type === "answer") return event;
  if (!("taskId" in event)) return toAgentEvent(event);
  return event.type === "task-started" ? undefined : (omit(event, ["seq", "turnId", "taskId"]) as TaskEvent);
}
