import { setMaxListeners } from "node:events";
import type { ContentBlock } from "@agentclientprotocol/sdk";
import { RollcallError } from "@rollcall/acp-transport";
import { fieldsOf, messageOf, textOf, withoutUndefined } from "@rollcall/acp-transport/internal";
import { quietPeriod } from "../agent/timeouts.js";
import type { TurnSink } from "../session/feed.js";
import type { LiveSession } from "../session/live-session.js";
import { notifyListener } from "../session/notify-listener.js";
import { withdrawable } from "../session/withdrawable.js";
import type { AgentEvent } from "../types/events.js";
import type { PromptOptions, Turn, TurnResult } from "../types/turn.js";
import { attachmentBlock } from "./attachments.js";
import { EventQueue } from "./event-queue.js";
import { Exchange } from "./exchange.js";
import type { Messages } from "./messages.js";
import { outcomeOf } from "./outcome.js";
import { Tally } from "./tally.js";
import { TurnError } from "./turn-error.js";
import { TurnFlow } from "./turn-flow.js";

export const emptyDrainMs = 200;
export const drainCapMs = 5000;
export const emptyTurnHint = "An empty turn often hides a failed request to the model.";
export const slashCommand: RegExp = /^\/([\w:.-]+)(?:\s|$)/;

function asFailure(error: unknown): RollcallError {
  if (error instanceof RollcallError) return error;
  return new RollcallError("handler-failed", messageOf(error), { cause: error });
}

export class LiveTurn implements Turn, TurnSink {
  readonly messages: Messages;
  /** Resolves when the turn has ended, however it did. */
  readonly over: Promise<unknown>;
  #id: string | undefined;
  readonly #session: LiveSession;
  readonly #text: string;
  readonly #options: PromptOptions;
  readonly #flow: TurnFlow;
  readonly #queue: EventQueue;
  readonly #tally: Tally;
  readonly #withdrawal = new AbortController();
  readonly #result: Promise<TurnResult>;
  #settle: (result: TurnResult | Promise<never>) => void = () => {};
  #phase: "queued" | "running" | "over" = "queued";
  #exchange: Exchange | undefined;
  /** Settles when all that `onEvent` has returned so far has. */
  #handled: Promise<unknown> | undefined;
  #cancelled = false;
  #concluding = false;
  #failure: RollcallError | undefined;

  constructor(session: LiveSession, text: string, options: PromptOptions) {
    this.#session = session;
    this.#text = text;
    this.#options = options;
    this.#flow = new TurnFlow(session.context.link.flow);
    this.#queue = new EventQueue(this.#flow);
    this.#tally = new Tally(options.collect !== false);
    this.messages = this.#tally.messages;
    this.#result = new Promise((resolve) => {
      this.#settle = resolve;
    });
    // A caller who only iterates hears of a failure there.
    this.over = this.#result.catch(() => {});
    setMaxListeners(0, this.withdrawn);
    options.signal?.addEventListener("abort", this.cancel);
    if (options.signal?.aborted) this.cancel();
  }

  get result(): Promise<TurnResult> {
    this.#queue.expectNoConsumer();
    return this.#result;
  }

  get id(): string {
    this.#id ??= crypto.randomUUID();
    return this.#id;
  }

  get withdrawn(): AbortSignal {
    return this.#withdrawal.signal;
  }

  [Symbol.asyncIterator](): AsyncIterator<AgentEvent> {
    return this.#queue.iterator();
  }

  readonly cancel = (): void => {
    if (this.#phase === "over") return;
    // Too late to change the outcome, but it ends the wait for the listener.
    if (this.#exchange?.cancel() === false) return this.#withdrawal.abort();
    this.#cancelled = true;
    this.#withdrawal.abort();
    if (this.#phase === "running") void this.#session.terminals.stopTurn(this);
    // With no prompt on the wire there is no answer to wait for. A login or a change of mode goes on alone.
    if (!this.#exchange?.open) this.#conclude(undefined);
  };

  readonly fail = (error: unknown): void => {
    if (this.#phase === "over") return;
    this.#failure ??= asFailure(error);
    this.cancel();
  };

  push(event: AgentEvent): void {
    this.#tally.add(event);
    const { onEvent } = this.#options;
    const pending = onEvent && notifyListener(onEvent, event, this.#flow, this.fail);
    if (pending) this.#handled = this.#handled?.then(() => pending) ?? pending;
    this.#queue.push(event);
  }

  endSoon(stopReason: string): void {
    this.#exchange?.endSoon(stopReason);
  }

  /** Never rejects. */
  async run(): Promise<void> {
    if (this.#phase !== "queued") return;
    this.#phase = "running";
    let end: unknown;
    try {
      end = await this.#converse();
    } catch (error) {
      this.fail(error);
    }
    this.#conclude(end);
  }

  async #converse(): Promise<unknown> {
    const session = this.#session;
    const prompt = await this.#blocks();
    await session.applyApproval();
    if (this.#cancelled) return undefined;

    session.feed.turn = this;
    this.#flow.start();
    const send = async () => {
      if (this.#cancelled) return undefined;
      this.#exchange = new Exchange(
        session,
        { prompt, _meta: session.context.link.dialect.promptMeta?.(this.id) },
        this.fail,
      );
      return this.#exchange.ended;
    };
    const end = await session.context.withLogin(send, () => this.#tally.output === 0);
    if (end !== undefined && !this.#isCommand()) session.leadingInstructions = undefined;

    const { settleMs = 0 } = session.context.link.dialect;
    const quietMs = this.#looksEmpty() ? Math.max(settleMs, emptyDrainMs) : settleMs;
    if (quietMs > 0 && !this.#cancelled)
      await quietPeriod(quietMs, quietMs + drainCapMs, () => this.#tally.output);
    if (this.#handled) await withdrawable([this.withdrawn], () => this.#handled);
    return end;
  }

  async #blocks(): Promise<ContentBlock[]> {
    const { context, cwd, leadingInstructions } = this.#session;
    const { attachments = [] } = this.#options;
    if (typeof this.#text !== "string" || (this.#text === "" && attachments.length === 0)) {
      throw new RollcallError("invalid-option", "A prompt needs some text or an attachment.");
    }
    const lead = leadingInstructions && !this.#isCommand() ? `${leadingInstructions}\n\n` : "";
    const texts = [lead, this.#text].filter(Boolean).map((text) => ({ type: "text" as const, text }));
    return [...texts, ...(await Promise.all(attachments.map((each) => attachmentBlock(each, cwd, context))))];
  }

  /** A slash command must come first in its prompt, and may have nothing to say. */
  #isCommand(): boolean {
    const name = slashCommand.exec(this.#text)?.[1];
    const { commands } = this.#session;
    return name !== undefined && (commands.length === 0 || commands.some((command) => command.name === name));
  }

  #looksEmpty(): boolean {
    return this.#tally.output === 0 && !this.#isCommand();
  }

  #conclude(end: unknown): void {
    if (this.#concluding) return;
    this.#concluding = true;
    this.#withdrawal.abort();
    this.#flow.end();
    this.#options.signal?.removeEventListener("abort", this.cancel);
    let result: TurnResult;
    // Each of these steps runs a dialect's hook, whose fault must not leave the turn unsettled.
    try {
      this.#leaveSession();
      result = this.#resultOf(end);
      this.#failure ??= this.#disguisedFailure(result);
    } catch (error) {
      result = this.#tally.result("unknown");
      this.#failure ??= asFailure(error);
    }
    this.#phase = "over";

    const error = this.#failure && new TurnError(this.#failure, { ...result, outcome: "unknown" });
    this.#queue.end(error);
    this.#settle(error ? Promise.reject(error) : result);
  }

  #leaveSession(): void {
    const { feed, gate } = this.#session;
    if (feed.turn !== this) return;
    feed.turn = undefined;
    gate.forgetGrants();
    for (const call of feed.tools.settle(this.#failure ? "failed" : "cancelled"))
      this.push({ type: "tool", call });
  }

  #resultOf(end: unknown): TurnResult {
    const { dialect, peer } = this.#session.context.link;
    const stopReason = textOf(fieldsOf(end).stopReason);
    const { refusal } = this.#tally;
    const outcome = outcomeOf({
      stopReason,
      refusal,
      cancelledByUs: this.#cancelled,
      empty: this.#looksEmpty(),
    });
    const usage = end === undefined ? undefined : this.#session.feed.tokens.endTurn(end);
    const clues = () => [...this.#tally.errors, dialect.logHint, peer.tails().stderr].filter(Boolean);
    const hint = outcome === "empty" ? [emptyTurnHint, ...clues()] : undefined;
    return withoutUndefined({
      ...this.#tally.result(outcome),
      stopReason,
      usage,
      hint: hint && peer.mask(hint.join("\n")),
    });
  }

  #disguisedFailure(result: TurnResult): RollcallError | undefined {
    const { link } = this.#session.context;
    const found = this.#cancelled ? undefined : link.dialect.readFailure?.(result, this.#tally);
    if (!found) return undefined;
    return link.error(found.auth ? "auth-required" : "agent-error", `failed in its turn: ${found.message}`);
  }
}
