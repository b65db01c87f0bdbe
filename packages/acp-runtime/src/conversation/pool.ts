export interface PoolMember {
  readonly warm: boolean;
  /** Something is running or waiting on it. */
  readonly busy: boolean;
  /** Must make it `busy` at once, and never reject. */
  rest(): void;
}

/** The longest delay that a timer takes. */
const longestMs = 2 ** 31 - 1;

/** Decides when warm agents are released: after an idle time, and the least lately used when there are too many. */
export class Pool {
  readonly #idleMs: number;
  readonly #maxWarm: number;
  /** Least lately used first. */
  readonly #timers = new Map<PoolMember, NodeJS.Timeout | undefined>();

  constructor({ idleMs, maxWarm }: { idleMs: number; maxWarm: number }) {
    this.#idleMs = Math.min(idleMs, longestMs);
    this.#maxWarm = maxWarm;
  }

  /** Call it when a member was used, or has become warm or cold. */
  touch(member: PoolMember): void {
    this.#forget(member);
    if (!member.warm) return;
    const timer = this.#idleMs > 0 ? setTimeout(() => this.#rest(member), this.#idleMs).unref() : undefined;
    this.#timers.set(member, timer);
    for (const oldest of this.#timers.keys()) {
      if (this.#timers.size <= this.#maxWarm) break;
      this.#rest(oldest);
    }
  }

  #rest(member: PoolMember): void {
    if (member.busy) return;
    this.#forget(member);
    member.rest();
  }

  #forget(member: PoolMember): void {
    clearTimeout(this.#timers.get(member));
    this.#timers.delete(member);
  }
}
