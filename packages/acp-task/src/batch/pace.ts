import { setTimeout as sleep } from "node:timers/promises";
import { longestWaitMs } from "../run/attempts.js";
import type { TaskError } from "../types.js";

const firstGapMs = 1000;
const longestGapMs = 60_000;
const defaultPauseMs = 5 * 60_000;

export function isRateLimit(error: TaskError | undefined): boolean {
  return error?.reason === "rate-limit" || error?.reason === "overloaded";
}

/** Such a failure is about the account, and says nothing about the engine or the task. */
export function isProviderRefusal(error: TaskError | undefined): boolean {
  return isRateLimit(error) || error?.reason === "quota" || error?.kind === "login";
}

/** When the tasks of one engine and account may start. */
export class Pace {
  /** Why none may start, and the time at which another try makes sense. A worker clears it then. */
  paused: { error: TaskError; until: number } | undefined;
  #nextStart = 0;
  /** The least time between two starts. A rate limit doubles it, and a task that gets through halves it. */
  #gapMs = 0;

  /** Says whether a task may start now, and if so counts it as started. */
  take(): boolean {
    if (this.paused || Date.now() < this.#nextStart) return false;
    this.#nextStart = Date.now() + this.#gapMs;
    return true;
  }

  /** Resolves when `take` is worth a try, and at once if the engine is paused or the signal has fired. */
  async wait(signal?: AbortSignal): Promise<void> {
    while (!this.paused && !signal?.aborted && Date.now() < this.#nextStart)
      await sleep(Math.min(1000, this.#nextStart - Date.now()), undefined, { signal }).catch(() => {});
  }

  /** Takes the error of a turn that failed, or nothing for a task that got through. */
  note(error: TaskError | undefined): void {
    if (!error) this.#gapMs = this.#gapMs > firstGapMs ? this.#gapMs / 2 : 0;
    else if (isRateLimit(error) && (error.retryAfterMs ?? 0) <= longestWaitMs) {
      // Tasks that meet the same limit together count once.
      if (Date.now() >= this.#nextStart)
        this.#gapMs = Math.min(longestGapMs, Math.max(firstGapMs, this.#gapMs * 2));
      this.#nextStart = Math.max(this.#nextStart, Date.now() + (error.retryAfterMs ?? this.#gapMs));
    } else if (isProviderRefusal(error)) this.pause(error);
  }

  pause(error: TaskError): void {
    this.paused ??= { error, until: Date.now() + (error.retryAfterMs ?? defaultPauseMs) };
  }
}
