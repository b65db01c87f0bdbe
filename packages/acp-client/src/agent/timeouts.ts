import { RollcallError } from "@rollcall/acp-transport";
import { longestTimerMs, refuseUnknownOptions, withoutUndefined } from "@rollcall/helpers";
import type { Timeouts } from "../types/agent.js";

const defaults: Required<Timeouts> = {
  initializeMs: 30_000,
  sessionMs: 300_000,
  requestMs: 60_000,
  idleMs: 600_000,
  turnMs: 0,
  cancelMs: 5000,
};

const checksPerLimit = 8;

/** How long to wait for an update that the agent writes straight after a response. */
export const lateUpdateMs = 2;

export type Stop = () => void;

export function resolveTimeouts(timeouts: Timeouts = {}): Required<Timeouts> {
  refuseUnknownOptions(timeouts, defaults, "`timeouts`");
  const resolved = { ...defaults, ...withoutUndefined(timeouts) };
  for (const [name, value] of Object.entries(resolved)) {
    if (typeof value !== "number" || Number.isNaN(value)) {
      throw new RollcallError("invalid-option", `timeouts.${name} must be a number of milliseconds.`);
    }
  }
  return resolved;
}

export function after(limitMs: number, expire: () => void): Stop {
  const timer = limitMs > 0 && limitMs <= longestTimerMs ? setTimeout(expire, limitMs) : undefined;
  return () => clearTimeout(timer);
}

/**
 * Calls `expire` once `activity` has stood still for the limit; `undefined` pauses the clock.
 * Polling a counter keeps clocks and timers off the path that each frame takes.
 */
export function whenSilent(limitMs: number, activity: () => number | undefined, expire: () => void): Stop {
  if (!(limitMs > 0 && limitMs <= longestTimerMs)) return () => {};
  let last = activity();
  let silentChecks = 0;
  const timer = setInterval(
    () => {
      const now = activity();
      silentChecks = now !== undefined && now === last ? silentChecks + 1 : 0;
      last = now;
      if (silentChecks < checksPerLimit) return;
      clearInterval(timer);
      expire();
    },
    Math.ceil(limitMs / checksPerLimit),
  );
  return () => clearInterval(timer);
}

/** Waits until `activity` has stood still for `quietMs`, and gives up about `extraMs` after that. */
export async function waitUntilQuiet(
  quietMs: number,
  extraMs: number,
  activity: () => number,
): Promise<void> {
  const deadline = Date.now() + quietMs + extraMs;
  for (let seen = -1; quietMs > 0 && seen !== activity() && Date.now() < deadline; ) {
    seen = activity();
    // On a busy machine the timer can fire ahead of input that has already arrived.
    await new Promise((resolve) => setTimeout(() => setImmediate(resolve), quietMs));
  }
}

export function seconds(ms: number): string {
  return `${ms / 1000} s`;
}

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
