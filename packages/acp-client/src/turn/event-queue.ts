import { RollcallError } from "@rollcall/acp-transport";
import type { AgentEvent } from "../types/events.js";
import type { TurnFlow } from "./turn-flow.js";

type Step = IteratorResult<AgentEvent, undefined>;

const highWaterEvents = 32;
const finished: Step = { done: true, value: undefined };

/** A turn's events on their way to its one consumer. A consumer that falls behind holds the agent back. */
export class EventQueue {
  readonly #flow: TurnFlow;
  #consumer: "undecided" | "none" | "reading" | "gone" = "undecided";
  readonly #events: (AgentEvent | undefined)[] = [];
  #head = 0;
  readonly #waiting: ((step: Step | Promise<Step>) => void)[] = [];
  #release: (() => void) | undefined;
  #end: { error?: Error } | undefined;

  constructor(flow: TurnFlow) {
    this.#flow = flow;
  }

  push(event: AgentEvent): void {
    if (this.#consumer === "none" || this.#consumer === "gone") return;
    if (this.#waiting.length > 0) return this.#waiting.shift()?.({ done: false, value: event });
    const backlog = this.#events.push(event) - this.#head;
    if (backlog >= highWaterEvents && this.#consumer === "reading") this.#release ??= this.#flow.hold();
  }

  /** The caller wants the result alone, unless it is already iterating. */
  expectNoConsumer(): void {
    if (this.#consumer === "undecided") this.#consumer = "none";
    // One who takes the result first and iterates in the same breath has missed nothing.
    if (this.#consumer === "none") this.#empty();
  }

  end(error?: Error): void {
    this.#end = { error };
    this.#letGo();
    for (const resolve of this.#waiting.splice(0)) resolve(this.#next());
  }

  iterator(): AsyncIterator<AgentEvent, undefined> {
    if (this.#consumer === "reading" || this.#consumer === "gone") {
      throw new RollcallError(
        "invalid-option",
        "A turn can be iterated once. Use `onEvent` for a second reader.",
      );
    }
    this.#consumer = "reading";
    return {
      next: () => this.#next(),
      return: () => {
        this.#consumer = "gone";
        this.#empty();
        for (const resolve of this.#waiting.splice(0)) resolve(finished);
        return Promise.resolve(finished);
      },
    };
  }

  #next(): Promise<Step> {
    const value = this.#events[this.#head];
    if (value) {
      this.#events[this.#head++] = undefined;
      if (this.#head === this.#events.length) this.#empty();
      return Promise.resolve({ done: false, value });
    }
    if (this.#consumer === "gone") return Promise.resolve(finished);
    if (!this.#end) return new Promise((resolve) => this.#waiting.push(resolve));
    this.#consumer = "gone";
    return this.#end.error ? Promise.reject(this.#end.error) : Promise.resolve(finished);
  }

  #empty(): void {
    this.#events.length = 0;
    this.#head = 0;
    this.#letGo();
  }

  #letGo(): void {
    const release = this.#release;
    this.#release = undefined;
    release?.();
  }
}
