import { longestTimerMs } from "@rollcall/helpers";

export interface PoolMember {
  readonly warm: boolean;
  /** Something is running or waiting on it. */
  readonly busy: boolean;
  /** Must make it `busy` at once. */
  release(): Promise<void>;
}

/** Decides when warm agents are released: after an idle time, and the least recently used when there are too many. */
export class WarmPool {
  readonly #idleMs: number;
  readonly #maxWarm: number;
  /** Least recently used first. */
  readonly #timers = new Map<PoolMember, NodeJS.Timeout | undefined>();

  constructor({ idleMs, maxWarm }: { idleMs: number; maxWarm: number }) {
    this.#idleMs = Math.min(idleMs, longestTimerMs);
    this.#maxWarm = maxWarm;
  }

  /** Call it when a member was used, or has become warm or cold. */
  touch(member: PoolMember): void {
    this.#forget(member);
    if (!member.warm) return;
    const timer =
      this.#idleMs > 0 ? setTimeout(() => this.#release(member), this.#idleMs).unref() : undefined;
    this.#timers.set(member, timer);
    for (const oldest of this.#timers.keys()) {
      if (this.#timers.size <= this.#maxWarm) break;
      this.#release(oldest);
    }
  }

  #release(member: PoolMember): void {
    if (member.busy) return;
    this.#forget(member);
    // Nobody waits for this. If the log cannot be written, the next prompt reports it.
    member.release().catch(() => {});
  }

  #forget(member: PoolMember): void {
    clearTimeout(this.#timers.get(member));
    this.#timers.delete(member);
  }
}
