import { setTimeout as sleep } from "node:timers/promises";
import { waitAtMost } from "../process/deadline.js";
import { findMembers } from "./members.js";
import { earliestStart, listProcesses } from "./process-table.js";
import type { ProcessTree } from "./types.js";

/** A process that is stuck in the kernel outlasts even KILL. */
const KILL_WAIT_MS = 5000;
const MAX_POLL_MS = 100;
const GROUP_POLL_MS = 1000;

export class PosixTree implements ProcessTree {
  readonly gone: Promise<void>;
  readonly group: { id: number; ended: Promise<void> };
  readonly #marker: string;
  readonly #exited: Promise<unknown>;
  readonly #since: number;
  readonly #known = new Map<number, number>();
  #rootLives = true;
  #groupLives = true;
  #resolveGone: (() => void) | undefined;

  constructor(pid: number, exited: Promise<unknown>, marker: string) {
    this.#marker = marker;
    this.#since = earliestStart(pid);
    this.gone = new Promise((resolve) => {
      this.#resolveGone = resolve;
    });
    this.#exited = exited.then(() => {
      // Node has only just collected the root, so this is the last look that may trust its pid.
      this.#known.set(pid, Number.NaN);
      const left = this.#survey();
      this.#rootLives = false;
      if (left.length === 0) this.#declareGone();
    });
    this.group = { id: pid, ended: this.#exited.then(() => this.#outliveGroup()) };
  }

  noteDescendants(): void {
    this.#survey();
  }

  async terminate(graceMs: number): Promise<void> {
    if (!this.#resolveGone) return;
    if (graceMs > 0) {
      this.#signal("SIGTERM");
      await this.#waitUntilGone(graceMs, () => this.#survey());
    }
    // Sent again at every look, for whatever was forked in between.
    this.killSync();
    await this.#waitUntilGone(KILL_WAIT_MS, () => this.#signal("SIGKILL"));
  }

  killSync(): void {
    this.#signal("SIGKILL");
  }

  /** The root's exit is an event. Only what outlives it has to be polled. */
  async #waitUntilGone(ms: number, look: () => number[]): Promise<void> {
    const deadline = performance.now() + ms;
    if (this.#rootLives) await waitAtMost(ms, this.#exited);
    for (let pause = 2; this.#resolveGone && performance.now() < deadline; pause *= 2) {
      await waitAtMost(Math.min(pause, MAX_POLL_MS), this.gone);
      if (look().length === 0 && !this.#rootLives) this.#declareGone();
    }
  }

  #signal(signal: NodeJS.Signals): number[] {
    return this.#survey().filter((target) => send(target, signal));
  }

  /** What to signal: each member, or the whole group where processes cannot be listed. */
  #survey(): number[] {
    if (!this.#resolveGone) return [];
    const { id } = this.group;
    try {
      const table = listProcesses().filter(({ started }) => started >= this.#since);
      const root = this.#rootLives ? id : undefined;
      const members = findMembers(table, { marker: this.#marker, known: this.#known, root });
      for (const { pid, started } of members) this.#known.set(pid, started);
      return members.map(({ pid }) => pid);
    } catch {
      return this.#groupLives && send(-id, 0) ? [-id] : [];
    }
  }

  async #outliveGroup(): Promise<void> {
    while (this.#resolveGone && send(-this.group.id, 0))
      await sleep(GROUP_POLL_MS, undefined, { ref: false });
    this.#groupLives = false;
  }

  #declareGone(): void {
    this.#resolveGone?.();
    this.#resolveGone = undefined;
  }
}

/** False for a process that is gone, or that is not ours to signal. */
function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
}
