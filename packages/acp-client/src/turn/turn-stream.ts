import { RollcallError } from "@rollcall/acp-transport";
import { type AsyncContext } from "@rollcall/helpers";
import type { AgentEvent } from "../types/events.js";
import type { Session } from "../types/session.js";
import type { AgentEventHandler, PromptOptions, Turn, TurnResult } from "../types/turn.js";
import { EventQueue } from "./event-queue.js";
import { OrderedListener } from "./ordered-listener.js";
import { checkPrompt } from "./prompt-text.js";
import { asFailure, asTurnError } from "./turn-error.js";

/**
 * The turn that a caller holds, whether the agent is local, on a host or in a conversation.
 * `run` does the work: it pushes the events, watches `cancelled`, and gives the result.
 * `enqueue` takes a steering message that could not be injected.
 */
export class TurnStream implements Turn {
  /** Resolves when the turn has ended, however it did. */
  readonly ended: Promise<void>;
  /** The first error that was given to `fail`. The turn rejects with it, whatever `run` gives. */
  failure: RollcallError | undefined;
  /** `run` sets this if it can put a message into the running turn. It resolves with false when it did not. */
  onInject: (text: string) => Promise<boolean> = async () => false;
  readonly #enqueue: ((text: string) => unknown) | undefined;
  readonly #cancellation = new AbortController();
  readonly #queue = new EventQueue();
  readonly #listener: OrderedListener;
  readonly #result: Promise<TurnResult>;

  constructor(
    { signal, onEvent }: PromptOptions,
    run: (stream: TurnStream) => Promise<TurnResult>,
    enqueue?: (text: string) => unknown,
  ) {
    this.#enqueue = enqueue;
    this.#listener = new OrderedListener(onEvent, this.fail);
    signal?.addEventListener("abort", this.cancel);
    if (signal?.aborted) this.cancel();
    this.#result = this.#settle(run);
    const end = (error?: unknown) => {
      signal?.removeEventListener("abort", this.cancel);
      this.#queue.end(error);
    };
    this.ended = this.#result.then(() => end(), end);
  }

  get result(): Promise<TurnResult> {
    this.#queue.expectNoReader();
    return this.#result;
  }

  get cancelled(): AbortSignal {
    return this.#cancellation.signal;
  }

  get listenerContext(): AsyncContext | undefined {
    return this.#listener.context;
  }

  [Symbol.asyncIterator](): AsyncIterator<AgentEvent> {
    return this.#queue.iterator();
  }

  async inject(text: string): Promise<boolean> {
    checkPrompt(text, {});
    return this.onInject(text);
  }

  async steer(text: string): Promise<"injected" | "queued"> {
    if (await this.inject(text)) return "injected";
    if (!this.#enqueue) throw new RollcallError("unsupported", "This turn cannot be steered.");
    await this.#enqueue(text);
    return "queued";
  }

  readonly cancel = (): void => {
    this.#listener.stopWaiting();
    this.#cancellation.abort();
  };

  readonly fail = (error: unknown): void => {
    this.failure ??= asFailure(error);
    this.cancel();
  };

  /** Returns `caughtUp()`, which the agent should be held back for. */
  push(event: AgentEvent): Promise<unknown> | undefined {
    this.#listener.push(event);
    this.#queue.push(event);
    return this.caughtUp();
  }

  /** A promise while `onEvent` or the loop is behind, and nothing otherwise. */
  caughtUp(): Promise<unknown> | undefined {
    const { busy } = this.#listener;
    const { full } = this.#queue;
    return busy && full ? Promise.all([busy, full]) : (busy ?? full);
  }

  async #settle(run: (stream: TurnStream) => Promise<TurnResult>): Promise<TurnResult> {
    const result = await run(this)
      .finally(() => this.#listener.busy)
      .catch((error: unknown) => Promise.reject(asTurnError(error)));
    if (this.failure) throw asTurnError(this.failure, result);
    return result;
  }
}

/** Runs a turn that no caller holds. Its events, and a notice if it does not complete, go to `onEvent`. */
export function promptUnattended(
  session: Pick<Session, "prompt">,
  text: string,
  onEvent: AgentEventHandler,
): void {
  const report = (level: string, why: string) =>
    onEvent({ type: "notice", level, text: `A queued message ${why}` });
  session.prompt(text, { onEvent, collect: false }).result.then(
    ({ outcome }) => outcome === "completed" || report("warning", `ended as ${outcome}.`),
    (error: Error) => report("error", `failed: ${error.message}`),
  );
}
