import type { ConversationEvent, PendingRequest } from "../types/events.js";

type Ask = (request: PendingRequest, withdrawn: AbortSignal) => Promise<void>;

/** Puts one turn's requests to a handler in this process, and withdraws each when the log has its answer. */
export class AskedRequests {
  readonly #ask: Ask;
  readonly #open = new Map<string, AbortController>();
  #seq = 0;

  constructor(ask: Ask) {
    this.#ask = ask;
  }

  follow(event: ConversationEvent): void {
    this.#seq = event.seq;
    if (event.type === "answer") this.#withdraw(event.id);
    if (event.type !== "request") return;
    const controller = new AbortController();
    this.#open.set(event.request.id, controller);
    void this.#ask(event.request, controller.signal);
  }

  /** A subagent's request can outlive the turn. Those that are left when the events end are withdrawn. */
  async followAfterTurn(eventsAfter: (seq: number) => AsyncIterable<ConversationEvent>): Promise<void> {
    if (this.#open.size === 0) return;
    try {
      for await (const event of eventsAfter(this.#seq)) {
        if (event.type === "answer") this.#withdraw(event.id);
        if (this.#open.size === 0) return;
      }
    } catch {
      // The turn has its result already, and the next use of the log reports what is wrong with it.
    }
    this.withdrawAll();
  }

  withdrawAll(): void {
    for (const id of this.#open.keys()) this.#withdraw(id);
  }

  #withdraw(id: string): void {
    this.#open.get(id)?.abort();
    this.#open.delete(id);
  }
}
