import type { Flow } from "../agent/flow.js";

/**
 * One turn's say in the agent's flow. All sessions share one pipe, and a slow consumer may be waiting for this
 * very turn, so while it runs the agent is held back only if its own consumer is behind too.
 */
export class TurnFlow {
  readonly #flow: Flow;
  #holds = 0;
  #undo: (() => void) | undefined;

  constructor(flow: Flow) {
    this.#flow = flow;
  }

  start(): void {
    this.#replace(this.#flow.keepReading());
  }

  /** Call the result once to let go. */
  hold(): () => void {
    if (++this.#holds === 1 && this.#undo) this.#replace(this.#flow.hold());
    return () => {
      if (--this.#holds === 0 && this.#undo) this.#replace(this.#flow.keepReading());
    };
  }

  end(): void {
    this.#replace(undefined);
  }

  #replace(next: (() => void) | undefined): void {
    const undo = this.#undo;
    this.#undo = next;
    undo?.();
  }
}
