import { RollcallError } from "@rollcall/acp-transport";
import type { AgentEvent } from "../types/events.js";

type Step = IteratorResult<AgentEvent, undefined>;

const highWaterEvents = 32;
const finished: Step = { done: true, value: undefined };

/** A turn's events on their way to the one loop that iterates it. */
export class EventQueue {
  /** Set while the reader is behind. It resolves when the reader has caught up, or has left. */
  full: Promise<void> | undefined;
  #reader: "undecided" | "none" | "reading" | "gone" = "undecided";
  #events: (AgentEvent | undefined)[] = [];
  #head = 0;
  readonly #waiting: ((step: Step | Promise<Step>) => void)[] = [];
  #onEmpty = (): void => {};
  #end: { error?: unknown } | undefined;

  push(event: AgentEvent): void {
    if (this.#reader === "none" || this.#reader === "gone") return;
    if (this.#waiting.length > 0) return this.#waiting.shift()?.({ done: false, value: event });
    const backlog = this.#events.push(event) - this.#head;
    if (backlog >= highWaterEvents && this.#reader === "reading" && !this.full) {
      this.full = new Promise((resolve) => (this.#onEmpty = resolve));
    }
  }

  /** The caller has asked for the result, so no events are kept unless it is iterating, or starts to. */
  expectNoReader(): void {
    if (this.#reader !== "undecided") return;
    this.#reader = "none";
    this.#clear();
  }

  end(error?: unknown): void {
    this.#end = { error };
    for (const resolve of this.#waiting.splice(0)) resolve(this.#next());
  }

  iterator(): AsyncIterator<AgentEvent, undefined> {
    if (this.#reader === "reading" || this.#reader === "gone") {
      const message = "A turn can be iterated once. Use `onEvent` for a second reader.";
      throw new RollcallError("invalid-option", message);
    }
    this.#reader = "reading";
    return {
      next: () => this.#next(),
      return: () => {
        this.#reader = "gone";
        this.#clear();
        for (const resolve of this.#waiting.splice(0)) resolve(finished);
        return Promise.resolve(finished);
      },
    };
  }

  #next(): Promise<Step> {
    const value = this.#events[this.#head];
    if (value) {
      this.#events[this.#head++] = undefined;
      if (this.#head === this.#events.length) this.#clear();
      return Promise.resolve({ done: false, value });
    }
    if (this.#reader === "gone") return Promise.resolve(finished);
    if (!this.#end) return new Promise((resolve) => this.#waiting.push(resolve));
    this.#reader = "gone";
    return this.#end.error ? Promise.reject(this.#end.error) : Promise.resolve(finished);
  }

  #clear(): void {
    this.#events = [];
    this.#head = 0;
    this.full = undefined;
    this.#onEmpty();
  }
}
