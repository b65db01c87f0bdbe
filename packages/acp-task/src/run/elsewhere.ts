// A task that runs in another process.
import { type AgentEvent, type Notice, RollcallError, TurnError } from "@rollcall/acp-client";
import { TurnStream } from "@rollcall/acp-client/internal";
import { createRuntime, type JoinedConversation } from "@rollcall/acp-runtime";
import { onAbort } from "@rollcall/helpers";
import type { TaskOptions } from "../spec.js";
import type { TaskFolder } from "../store/folder.js";
import { type Following, followTask } from "../store/follow.js";
import type { TaskEvent, TaskResult } from "../types.js";
import { type RunningTask, toRunningTask } from "./running.js";

/** What an owner is sent, beside the client's policy and settings. */
export interface SentTask {
  id: string;
  /** The folder that has the task, which is a temporary one if it is not kept. */
  store: string;
  stateDir: string;
  isKept: boolean;
  notices: Notice[];
  work: Partial<TaskOptions>;
}

interface Link extends Pick<Following, "onLogged"> {
  /** What happened here, before the task was sent. */
  early?: readonly TaskEvent[];
  close?(this: void): Promise<void>;
}

export function taskElsewhere<Output>(
  folder: TaskFolder,
  options: Pick<TaskOptions, "signal" | "onEvent" | "launch" | "detach">,
  { early = [], onLogged, close }: Link = {},
): RunningTask<Output> {
  const cancel = () => {
    try {
      folder.tell("cancel");
    } catch {
      // The task has ended, and its folder is gone.
    }
  };
  const follow = () =>
    new TurnStream({ signal: options.signal, onEvent: options.onEvent }, async (stream) => {
      const onEvent = (event: TaskEvent) => stream.push(event as AgentEvent);
      const end = (result: TaskResult) => onEvent({ type: "task-ended", outcome: result.outcome, result });
      onAbort(stream.cancelled, cancel);
      for (const event of options.detach ? [] : early) void onEvent(event);
      try {
        // `launch.signal` would end an agent of this process. Here it only stops the following.
        const result = await followTask(folder, { onEvent, onLogged, signal: options.launch?.signal });
        void end(result);
        return result;
      } catch (error) {
        if (error instanceof TurnError) void end(error.partial as TaskResult);
        throw error;
      } finally {
        await close?.();
      }
    });
  // A detached task is followed only once its caller asks for its events or its result.
  let stream = options.detach ? undefined : follow();
  if (options.detach) for (const event of early) options.onEvent?.(event);

  async function withOwner<Result>(use: (owner: JoinedConversation) => Promise<Result>): Promise<Result> {
    const { name, stateDir } = folder.conversation();
    const owner = await createRuntime({ stateDir }).join(name);
    if (owner) return use(owner).finally(() => owner.close());
    throw new RollcallError(
      "conversation-stopped",
      `The task ${folder.id} is not running in an owner process`,
    );
  }
  return toRunningTask(folder.id, () => (stream ??= follow()), {
    cancel,
    steer: (text) => withOwner((owner) => owner.steer(text)),
    answer: (id, answer) => withOwner((owner) => owner.answer(id, answer)),
  });
}
