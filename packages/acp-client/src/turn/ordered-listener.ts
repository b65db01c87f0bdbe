import { AsyncContext } from "@rollcall/helpers";
import type { AgentEvent } from "../types/events.js";
import type { AgentEventHandler } from "../types/turn.js";

/** Calls an `onEvent` handler with one event at a time. While a promise that it returned is open, later events wait. */
export class OrderedListener {
  /** Set while the handler is behind. It resolves when the handler has caught up, and never rejects. */
  busy: Promise<void> | undefined;
  /** Where the handler was given, and so where it runs. */
  readonly context: AsyncContext | undefined;
  readonly #handler: AgentEventHandler | undefined;
  readonly #onError: (error: unknown) => void;
  readonly #backlog: AgentEvent[] = [];
  #waitsForHandler = true;
  #endWait = (): void => {};

  constructor(handler: AgentEventHandler | undefined, onError: (error: unknown) => void = () => {}) {
    this.#handler = handler;
    this.context = handler && new AsyncContext();
    this.#onError = onError;
  }

  push(event: AgentEvent): void {
    if (this.busy) return void this.#backlog.push(event);
    const work = this.#call(event);
    if (work) this.busy = this.#catchUp(work);
  }

  /** From now on events are passed on at once, so that a cancelled turn ends however slow its handler is. */
  stopWaiting(): void {
    this.#waitsForHandler = false;
    this.#endWait();
  }

  #call(event: AgentEvent): Promise<void> | undefined {
    try {
      const returned = this.context?.run(() => this.#handler?.(event));
      if (!(returned instanceof Promise)) return undefined;
      const work = returned.catch(this.#onError);
      if (!this.#waitsForHandler) return undefined;
      return new Promise((resolve) => {
        this.#endWait = resolve;
        void work.then(resolve);
      });
    } catch (error) {
      this.#onError(error);
      return undefined;
    }
  }

  async #catchUp(first: Promise<void>): Promise<void> {
    await first;
    while (this.#backlog.length > 0) {
      for (const event of this.#backlog.splice(0)) await this.#call(event);
    }
    this.busy = undefined;
  }
}
