import { type AgentEvent, RollcallError, type TurnResult } from "@rollcall/acp-client";
import { asTurnError, type TurnStream } from "@rollcall/acp-client/internal";
import { TurnSummary } from "@rollcall/acp-client/ui";
import { fromWire } from "@rollcall/acp-host/link/internal";
import { abortError, omit, withoutUndefined } from "@rollcall/helpers";
import type { LogFile } from "../log/file.js";
import type { ConversationEvent, LifecycleEvent } from "../types/events.js";
import { readEvents } from "./read-events.js";

const lifecycleTypes: Record<LifecycleEvent["type"], true> = {
  "turn-queued": true,
  "turn-started": true,
  "turn-ended": true,
  steer: true,
  request: true,
  answer: true,
  cleared: true,
  "task-started": true,
  "attempt-started": true,
  "check-started": true,
  "check-ended": true,
  "retry-planned": true,
  "task-ended": true,
};

/** The event as the agent's turn gave it, or nothing for one that Rollcall added. */
export function toAgentEvent(event: ConversationEvent): AgentEvent | undefined {
  if (event.type === "other" || Object.hasOwn(lifecycleTypes, event.type)) return undefined;
  return omit(event, ["seq", "turnId", "continues", "startup"]) as AgentEvent;
}

export interface TurnToFollow {
  file: LogFile;
  id: string;
  collect: boolean | undefined;
  /** Stops following. Its reason is the error. */
  signal?: AbortSignal;
  /** Sees every event of the turn. */
  onEvent?(event: ConversationEvent): void;
}

/** Gives a turn's events to the stream as they reach the log, and puts its result together from them. */
export async function followTurn(stream: TurnStream, turn: TurnToFollow): Promise<TurnResult> {
  const { file, id, signal } = turn;
  const summary = new TurnSummary(turn.collect !== false);
  const failWith = (error: unknown) => asTurnError(error, summary.result("unknown"));
  let progress: "unknown" | "queued" | "started" = "unknown";
  let start: { at: string; engine: string; model?: string } | undefined;

  for await (const event of readEvents(file, { until: "idle", signal })) {
    if (event.turnId !== id) continue;
    turn.onEvent?.(event);
    if (event.type === "turn-queued") progress = "queued";
    else if (event.type === "turn-started") {
      progress = "started";
      start = event;
    } else if (event.type === "turn-ended") {
      if (event.outcome === "interrupted") break;
      const result = withoutUndefined({
        ...summary.result(event.outcome),
        usage: event.usage,
        engine: start?.engine,
        model: start?.model,
        durationMs: start && Date.parse(event.at) - Date.parse(start.at),
        ...event.result,
      });
      if (event.error) throw asTurnError(fromWire(event.error), result);
      return result;
    }
    const agentEvent = toAgentEvent(event);
    if (!agentEvent) continue;
    summary.add(agentEvent);
    await stream.push(agentEvent);
  }
  if (!signal?.aborted) throw failWith(unfinished(file.name, id, progress));
  throw failWith(
    signal.reason instanceof RollcallError ? signal.reason : abortError(signal, "The wait for the turn"),
  );
}

function unfinished(name: string, id: string, progress: "unknown" | "queued" | "started"): RollcallError {
  if (progress === "unknown")
    return new RollcallError("turn-not-found", `The conversation ${name} has no turn ${id}`);
  if (progress === "started") {
    return new RollcallError(
      "turn-interrupted",
      `The turn was interrupted: the process that ran ${name} ended`,
      {
        hint: "It is not run again. Look at what it had done, and send a new prompt to go on.",
      },
    );
  }
  return new RollcallError(
    "conversation-stopped",
    `The process that ran ${name} ended before this prompt's turn`,
    {
      hint: "The prompt stays in the queue, and runs when the conversation is next opened. Do not send it again.",
    },
  );
}
