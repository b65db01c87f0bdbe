import { RollcallError } from "@rollcall/acp-client";
import type { TurnStream } from "@rollcall/acp-client/internal";
import type { RequestAnswer } from "@rollcall/acp-runtime";
import type { TaskEvent, TaskResult } from "../types.js";

export interface RunningTask<Output = unknown> {
  readonly id: string;
  /** Iterate it, once, before you await `result`. A slow loop holds back an agent that runs in this process. */
  readonly events: AsyncIterable<TaskEvent<Output>>;
  /** Rejects with a `TurnError` if the agent fails. Its `partial` is the task's result so far. */
  readonly result: Promise<TaskResult<Output>>;
  /** The result then has the outcome `cancelled`. */
  cancel(): void;
  /** Adds text to the running turn where the engine can, and otherwise queues it as a prompt. */
  steer(text: string): Promise<"injected" | "queued">;
  /** With `holdRequests`: answers the request of a `request` event. */
  answer(id: string, answer: RequestAnswer): Promise<void>;
}

/** Each gives nothing if there is nobody to take the call. */
interface Controls {
  steer?(text: string): ReturnType<RunningTask["steer"]> | undefined;
  answer?(id: string, answer: RequestAnswer): Promise<void> | undefined;
  cancel?(this: void): void;
}

/** `stream` is called on each use, so a task that nobody looks at need not be followed. */
export function toRunningTask<Output>(
  id: string,
  stream: () => TurnStream,
  controls: Controls,
): RunningTask<Output> {
  const refuse = (code: string, message: string) => Promise.reject(new RollcallError(code, message));
  return {
    id,
    get events() {
      return stream() as AsyncIterable<TaskEvent<Output>>;
    },
    get result() {
      return stream().result as Promise<TaskResult<Output>>;
    },
    cancel: controls.cancel ?? (() => stream().cancel()),
    steer: (text) =>
      controls.steer?.(text) ?? refuse("turn-not-found", `The task ${id} has no turn to steer.`),
    answer: (request, answer) =>
      controls.answer?.(request, answer) ??
      refuse("request-not-found", `There is no open request ${request}`),
  };
}
