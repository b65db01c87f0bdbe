import { setTimeout as sleep } from "node:timers/promises";
import { elapsedMs, waitAtMost } from "@rollcall/helpers";
import { findMembers } from "./members.js";
import { earliestStart, listProcesses, listProcessesSync } from "./process-table.js";
import type { ProcessEntry, ProcessTree } from "./types.js";

/** A process that is stuck in the kernel outlasts even KILL. */
const KILL_WAIT_MS = 5000;
const MAX_POLL_MS = 100;
const GROUP_POLL_MS = 1000;

/** 0 only asks whether a process is there. */
type Signal = "SIGTERM" | "SIGKILL" | 0;

export class PosixTree implements ProcessTree {
  readonly gone: Promise<void>;
  readonly group: { id: number; ended: Promise<void> };
  readonly #marker: string;
  readonly #exited: Promise<unknown>;
  readonly #since: number;
  readonly #known = new Map<number, number>();
  /** "collected" lasts for one listing after the root's exit: the last one that may trust its pid. */
  #root: "running" | "collected" | "forgotten" = "running";
  #groupLives = true;
  #resolveGone: (() => void) | undefined;

  constructor(pid: number, exited: Promise<unknown>, marker: string) {
    this.#marker = marker;
    this.#since = earliestStart(pid);
    this.gone = new Promise((resolve) => {
      this.#resolveGone = resolve;
    });
    this.#exited = exited.then(async () => {
      this.#root = "collected";
      this.#known.set(pid, Number.NaN);
      const left = await this.#signal(0);
      this.#root = "forgotten";
      if (left === 0) this.#declareGone();
    });
    this.group = { id: pid, ended: this.#exited.then(() => this.#outliveGroup()) };
  }

  async noteDescendants(): Promise<void> {
    await this.#signal(0);
  }

  async terminate(graceMs: number): Promise<void> {
    if (this.#root === "collected") await this.#exited;
    if (graceMs > 0) {
      await this.#signal("SIGTERM");
      await this.#waitUntilGone(graceMs, 0);
    }
    await this.#signal("SIGKILL");
    // Sent again after every listing, for whatever was forked in between.
    await this.#waitUntilGone(KILL_WAIT_MS, "SIGKILL");
  }

  killSync(): void {
    try {
      this.#signalMembers(listProcessesSync(this.#since), "SIGKILL");
    } catch {
      this.#signalGroup("SIGKILL");
    }
  }

  /** The root's exit is an event. Only what outlives it has to be polled. */
  async #waitUntilGone(ms: number, signal: Signal): Promise<void> {
    const deadline = elapsedMs() + ms;
    await waitAtMost(ms, this.#exited);
    for (let pause = 2; this.#resolveGone && elapsedMs() < deadline; pause *= 2) {
      await waitAtMost(Math.min(pause, MAX_POLL_MS), this.gone);
      if (this.#root === "forgotten" && (await this.#signal(signal)) === 0) this.#declareGone();
    }
  }

  /** Signals each member, or the whole group where processes cannot be listed. Returns how many it reached. */
  async #signal(signal: Signal): Promise<number> {
    if (!this.#resolveGone) return 0;
    const table = await listProcesses(this.#since).catch(() => undefined);
    return table ? this.#signalMembers(table, signal) : this.#signalGroup(signal);
  }

  #signalMembers(table: readonly ProcessEntry[], signal: Signal): number {
    const { id } = this.group;
    // A process that has the root's pid after its exit is a stranger, and so is that process's session.
    const trusted =
      this.#root === "running" || (this.#root === "collected" && !table.some(({ pid }) => pid === id));
    const members = findMembers(table, {
      marker: this.#marker,
      known: this.#known,
      root: trusted ? id : undefined,
    });
    for (const { pid, started } of members) this.#known.set(pid, started);
    // Members are counted even when they have just ended, since they may have forked after the listing.
    return members.filter(({ pid }) => send(pid, signal) !== "EPERM").length;
  }

  #signalGroup(signal: Signal): number {
    return this.#groupLives && send(-this.group.id, signal) === "sent" ? 1 : 0;
  }

  async #outliveGroup(): Promise<void> {
    while (this.#resolveGone && this.#signalGroup(0)) await sleep(GROUP_POLL_MS, undefined, { ref: false });
    this.#groupLives = false;
  }

  #declareGone(): void {
    this.#resolveGone?.();
    this.#resolveGone = undefined;
  }
}

/** Gives "sent", or the error's code: EPERM for a process that is not ours to signal. */
function send(target: number, signal: Signal): unknown {
  try {
    return process.kill(target, signal) && "sent";
  } catch (error) {
    return Object(error).code;
  }
}
