import { type Stop, whenSilent } from "./timeouts.js";

/** Also how much later than its limit a request can time out. */
const graceMs = 10;

/**
 * Watches requests for silence. Most are answered at once, and setting a timer for each would be a tenth
 * of its cost, so one timer finds those that are not.
 */
export class RequestWatch {
  readonly #activity: () => number | undefined;
  readonly #fresh = new Set<() => void>();
  #timer: NodeJS.Timeout | undefined;

  constructor(activity: () => number | undefined) {
    this.#activity = activity;
  }

  watch(limitMs: number, expire: () => void): Stop {
    let stopClock: Stop | undefined;
    const startClock = () => {
      stopClock = whenSilent(limitMs, this.#activity, expire);
    };
    this.#fresh.add(startClock);
    this.#timer ??= setTimeout(this.#startClocks, graceMs);
    return () => (stopClock ? stopClock() : this.#fresh.delete(startClock));
  }

  /** Leaves no timer behind. */
  end(): void {
    clearTimeout(this.#timer);
  }

  readonly #startClocks = (): void => {
    for (const startClock of this.#fresh) startClock();
    this.#fresh.clear();
    this.#timer = undefined;
  };
}
