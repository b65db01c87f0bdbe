import {
  type AgentEvent,
  type PromptOptions,
  RollcallError,
  type Turn,
  type TurnResult,
} from "@rollcall/acp-client";

const highWaterEvents = 256;

export const nothingSaid: TurnResult = {
  outcome: "cancelled",
  text: "",
  finalText: "",
  toolCalls: [],
  denied: [],
};

/** The turn that a caller holds from the moment of the prompt, when there may be no agent yet. */
export class PendingTurn implements Turn {
  readonly #cancellation = new AbortController();
  readonly #options: PromptOptions;
  readonly #result: Promise<TurnResult>;
  #consumer: "undecided" | "none" | "reading" | "gone" = "undecided";
  #events: AgentEvent[] = [];
  #over = false;
  #wakeReader: (() => void) | undefined;
  #freeAgent: (() => void) | undefined;

  constructor(options: PromptOptions, run: (turn: PendingTurn) => Promise<TurnResult>) {
    this.#options = options;
    options.signal?.addEventListener("abort", this.cancel);
    if (options.signal?.aborted) this.cancel();
    this.#result = run(this);
    const finish = () => {
      options.signal?.removeEventListener("abort", this.cancel);
      this.#over = true;
      this.#wakeReader?.();
      this.#letGo();
    };
    this.#result.then(finish, finish);
  }

  get result(): Promise<TurnResult> {
    if (this.#consumer === "undecided") this.#stopQueueing("none");
    return this.#result;
  }

  get cancelled(): AbortSignal {
    return this.#cancellation.signal;
  }

  readonly cancel = (): void => this.#cancellation.abort();

  /** Returns a promise where the listener or the reader wants the agent held back. */
  push(event: AgentEvent): unknown {
    const listening = this.#options.onEvent?.(event);
    if (this.#consumer === "none" || this.#consumer === "gone") return listening;
    const backlog = this.#events.push(event);
    this.#wakeReader?.();
    if (backlog < highWaterEvents || this.#consumer !== "reading" || this.#freeAgent) return listening;
    return Promise.all([listening, new Promise<void>((resolve) => (this.#freeAgent = resolve))]);
  }

  [Symbol.asyncIterator](): AsyncIterator<AgentEvent> {
    if (this.#consumer === "reading" || this.#consumer === "gone") {
      throw new RollcallError("invalid-option", "A turn has one reader. Give a second one `onEvent`");
    }
    this.#consumer = "reading";
    return this.#read();
  }

  async *#read(): AsyncGenerator<AgentEvent> {
    try {
      while (this.#events.length > 0 || !this.#over) {
        if (this.#events.length === 0) await new Promise<void>((resolve) => (this.#wakeReader = resolve));
        this.#wakeReader = undefined;
        const batch = this.#events;
        this.#events = [];
        this.#letGo();
        yield* batch;
      }
      await this.#result;
    } finally {
      this.#stopQueueing("gone");
    }
  }

  #stopQueueing(consumer: "none" | "gone"): void {
    this.#consumer = consumer;
    this.#events = [];
    this.#letGo();
  }

  #letGo(): void {
    this.#freeAgent?.();
    this.#freeAgent = undefined;
  }
}
