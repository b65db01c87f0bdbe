import type { AgentEvent, AgentEventHandler } from "@rollcall/acp-client";
import type { StreamRoute } from "./routes.js";

/** Gives events to a listener in order. While a promise that it returned is open, the next ones wait. */
export class Delivery implements StreamRoute {
  readonly #listener: AgentEventHandler | undefined;
  readonly #onError: (error: unknown) => void;
  #backlog: AgentEvent[] = [];
  #wait: { over: Promise<void>; end(): void } | undefined;
  #patient = true;

  constructor(listener: AgentEventHandler | undefined, onError: (error: unknown) => void = () => {}) {
    this.#listener = listener;
    this.#onError = onError;
  }

  push(event: AgentEvent): void {
    if (this.#wait) {
      this.#backlog.push(event);
      return;
    }
    try {
      const work = this.#listener?.(event);
      if (work instanceof Promise) this.#waitFor(work.catch(this.#onError));
    } catch (error) {
      this.#onError(error);
    }
  }

  async caughtUp(): Promise<void> {
    while (this.#wait) await this.#wait.over;
  }

  /** A cancelled turn must end, however slow its listener. */
  stopWaiting(): void {
    this.#patient = false;
    this.#wait?.end();
  }

  #waitFor(work: Promise<unknown>): void {
    if (!this.#patient) return;
    let end = () => {};
    const over = new Promise<void>((resolve) => {
      end = resolve;
    });
    void work.then(end);
    this.#wait = { end, over: over.then(() => this.#resume()) };
  }

  #resume(): void {
    this.#wait = undefined;
    let taken = 0;
    for (const event of this.#backlog) {
      if (this.#wait) break;
      taken++;
      this.push(event);
    }
    this.#backlog = this.#backlog.slice(taken);
  }
}
