import { onAbort } from "@rollcall/helpers";
import type { Recorder } from "../log/recorder.js";
import type { ConversationPromptOptions, ConversationTurn } from "../types/conversation.js";
import type { PromptQueue } from "./prompt-queue.js";

/** A task's hold on a conversation, which counts as running until the job ends. */
export interface Job {
  /** Fires when the conversation is closed, or the task is cancelled through it. */
  signal: AbortSignal;
  prompt(this: void, text: string, options: ConversationPromptOptions): ConversationTurn;
  /** Logs an event of the task's own. */
  record(this: void, event: { type: string; outcome?: string }): void;
  /** Resolves once no prompt is left, with how many others than the task's there have been. */
  settled(this: void): Promise<number>;
}

/** Runs a conversation's tasks, one at a time, each after the prompts that came before it. */
export class Jobs {
  readonly #prompts: PromptQueue;
  readonly #recorder: Recorder;
  /** In the order in which they run. */
  readonly #accepted = new Map<string, { cancel: AbortController; ended: Promise<unknown> }>();

  constructor(prompts: PromptQueue, recorder: Recorder) {
    this.#prompts = prompts;
    this.#recorder = recorder;
  }

  get busy(): boolean {
    return this.#accepted.size > 0;
  }

  /** `work` is called at once if the job is cancelled while it waits. */
  run<Result extends { outcome: string }>(
    id: string,
    signal: AbortSignal,
    work: (job: Job) => Promise<Result>,
  ): Promise<Result> {
    const cancel = new AbortController();
    const stopListening = onAbort(signal, () => cancel.abort(signal.reason));
    const earlier = this.allEnded().then(() => this.#settled());
    const cancelled = new Promise<"cancelled">((resolve) =>
      onAbort(cancel.signal, () => resolve("cancelled")),
    );
    const running = Promise.race([earlier, cancelled])
      .then(async (how) => {
        const job = this.#begin(id, cancel.signal, how !== "cancelled");
        let outcome = "error";
        try {
          const result = await work(job);
          ({ outcome } = result);
          return result;
        } finally {
          try {
            job.record({ type: "task-ended", outcome });
          } catch {
            // The next writer ends it in the log.
          }
        }
      })
      .finally(() => {
        stopListening();
        this.#accepted.delete(id);
      });
    this.#accepted.set(id, { cancel, ended: running.catch(() => {}) });
    return running;
  }

  /** Cancels the job with this id, or else the one that runs. Resolves with its id once it has ended. */
  async cancel(given: string | undefined, running: string | undefined): Promise<string | undefined> {
    const id = given ?? running;
    const job = id === undefined ? undefined : this.#accepted.get(id);
    job?.cancel.abort();
    await job?.ended;
    return job && id;
  }

  cancelAll(): void {
    for (const { cancel } of this.#accepted.values()) cancel.abort();
  }

  async allEnded(): Promise<void> {
    await Promise.all([...this.#accepted.values()].map(({ ended }) => ended));
  }

  #begin(taskId: string, signal: AbortSignal, hasBegun: boolean): Job {
    const record: Job["record"] = (event) => {
      if (hasBegun) this.#recorder.write(() => ({ type: "task", taskId, event }));
    };
    let earlierOrOwn = this.#prompts.count;
    record({ type: "task-started" });
    return {
      signal,
      record,
      prompt: (text, options) => {
        earlierOrOwn++;
        return this.#prompts.add(text, options, taskId);
      },
      settled: async () => {
        await this.#settled(signal);
        return this.#prompts.count - earlierOrOwn;
      },
    };
  }

  async #settled(signal?: AbortSignal): Promise<void> {
    let stopListening = () => {};
    const cancelled = new Promise<void>((resolve) => (stopListening = onAbort(signal, resolve)));
    for (let count = -1; count !== this.#prompts.count && !signal?.aborted; ) {
      count = this.#prompts.count;
      await Promise.race([this.#prompts.allEnded(), cancelled]);
    }
    stopListening();
  }
}
