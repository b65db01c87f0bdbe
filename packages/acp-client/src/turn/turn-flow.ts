import type { Flow } from "../agent/flow.js";

/**
 * One turn's say in the agent's flow. All sessions share one pipe, and a slow consumer may be waiting for this
 * very turn, so while it runs the agent is held back only if its own consumer is behind too.
 */
export class TurnFlow {
  readonly #flow: Flow;
  #awaited: Promise<unknown> | undefined;
  #undo: (() => void) | undefined;

  constructor(flow: Flow) {
    this.#flow = flow;
  }

  start(): void {
    this.#replace(this.#flow.keepReading());
  }

  /** Holds the agent back until the consumer has caught up. */
  holdUntil(caughtUp: Promise<unknown> | undefined): void {
    if (!caughtUp || caughtUp === this.#awaited) return;
    if (!this.#awaited && this.#undo) this.#replace(this.#flow.hold());
    this.#awaited = caughtUp;
    void caughtUp.then(() => {
      if (this.#awaited !== caughtUp) return;
      this.#awaited = undefined;
      if (this.#undo) this.#replace(this.#flow.keepReading());
    });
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
