import { setMaxListeners } from "node:events";
import type { RollcallError } from "@rollcall/acp-transport";
import { type Fields, fieldsOf, textAt, withoutUndefined } from "@rollcall/helpers";
import type { AgentContext } from "../agent/context.js";
import { adviceFor, statusIn, withDetails } from "../agent/rpc-failure.js";
import { lateUpdateMs, waitUntilQuiet } from "../agent/timeouts.js";
import type { SessionFeed, TurnSink } from "../session/feed.js";
import type { HiddenFailure } from "../types/dialect.js";
import type { AgentEvent } from "../types/events.js";
import type { PromptOptions, TurnResult } from "../types/turn.js";
import { BackgroundWork } from "./background-work.js";
import { outcomeOf } from "./outcome.js";
import { PromptRequest } from "./prompt-request.js";
import { Steering } from "./steering.js";
import { TurnSummary } from "./turn-summary.js";

const emptyTurnWaitMs = 200;
const longestExtraWaitMs = 5000;

type State =
  /** No prompt is on the wire. After a refusal for want of a login, a turn is back here. */
  | { phase: "unsent" | "abandoned" | "answered" | "cancelled" }
  | { phase: "sent" | "cancelling"; request: PromptRequest };

export interface ActiveTurnOptions extends Pick<PromptOptions, "outputSchema"> {
  collect: boolean;
  onEvent?(event: AgentEvent): void;
  /** Without it, the turn has no time limit. */
  onTimeout?(this: void, error: RollcallError): void;
}

/** Sends a prompt, and decides when and how its turn has ended. Our own turns and the bridge's both use it. */
export class ActiveTurn implements TurnSink {
  readonly summary: TurnSummary;
  /** Whether it is normal for this turn to have no output, as for a slash command. */
  mayBeEmpty = false;
  readonly #context: AgentContext;
  readonly #feed: SessionFeed;
  readonly #options: ActiveTurnOptions;
  readonly #withdrawal = new AbortController();
  readonly #background: BackgroundWork;
  #recordedFailure: HiddenFailure | undefined;
  readonly #steering: Steering;
  #state: State = { phase: "unsent" };
  #id: string | undefined;
  #wasSent = false;

  constructor(context: AgentContext, feed: SessionFeed, options: ActiveTurnOptions) {
    this.#context = context;
    this.#feed = feed;
    this.#options = options;
    this.#steering = new Steering(context.link, context.steering);
    this.summary = new TurnSummary(options.collect);
    this.#background = new BackgroundWork(context.link.dialect);
    setMaxListeners(0, this.withdrawn);
  }

  /** Made on first use, because few engines need it and loading `crypto` slows the start. */
  get id(): string {
    this.#id ??= crypto.randomUUID();
    return this.#id;
  }

  get phase(): State["phase"] {
    return this.#state.phase;
  }

  get withdrawn(): AbortSignal {
    return this.#withdrawal.signal;
  }

  push(given: AgentEvent): void {
    const event = this.#wasSent ? this.#feed.tokens.readEvent(given) : given;
    if (this.#state.phase === "cancelling") this.#state.request.countAfterCancel(event);
    this.summary.add(event);
    if (event.type === "tool") this.#background.addCall(event.call);
    else if (event.type === "subagent" && event.state)
      this.#background.addSubagent(event.subagent, event.state);
    this.#options.onEvent?.(event);
  }

  endSoon(stopReason: string): void {
    if ("request" in this.#state) this.#state.request.endSoon(stopReason);
  }

  /** Resolves with false when the message did not go into this turn. */
  async inject(text: string): Promise<boolean> {
    return this.#state.phase === "sent" && this.#steering.inject(text, this.#state.request);
  }

  takeSteering(): string[] {
    return this.#steering.takeWaiting();
  }

  /** Withdraws the agent's open questions, and refuses later ones. */
  withdraw(): void {
    this.#withdrawal.abort();
  }

  /** Once the agent has answered, a cancel is too late to change the outcome. */
  cancel(): void {
    const state = this.#state;
    if (state.phase === "unsent") this.#state = { phase: "abandoned" };
    if (state.phase === "sent") {
      this.#state = { ...state, phase: "cancelling" };
      state.request.cancel();
    }
    this.withdraw();
  }

  /** Resolves with the fields that ended the turn, once any output that trails them has arrived. */
  async send(params: Fields): Promise<unknown> {
    const feed = this.#feed;
    const { link, prices } = this.#context;
    feed.tokens.startTurn(prices);
    this.#wasSent = true;
    if (!link.dialect.followTurn) return this.#send(params);
    const stopFollowing = await link.dialect.followTurn(String(params.sessionId), {
      emit: (event) => feed.emit(event),
      reportTokens: (usage) => feed.reportTokens(usage),
    });
    try {
      return this.phase === "abandoned" ? undefined : await this.#send(params);
    } finally {
      await stopFollowing();
    }
  }

  async #send(params: Fields): Promise<unknown> {
    const { link, withLogin } = this.#context;
    const { summary, withdrawn } = this;
    const meta = link.dialect.promptMeta?.(this.id, { outputSchema: this.#options.outputSchema });
    const sent = meta ? { ...params, _meta: { ...meta, ...fieldsOf(params._meta) } } : params;
    const sentAt = Date.now();
    let end = await withLogin(
      () => this.#request(sent),
      () => summary.outputEvents === 0 && !withdrawn.aborted,
    );
    // A polling agent can finish before it asks for a message that was promised to this turn.
    while (!withdrawn.aborted && textAt(end, "stopReason") === "end_turn") {
      const text = this.takeSteering().join("\n\n");
      if (!text) break;
      this.push({ type: "user", text });
      end = await this.#request({ ...sent, prompt: [{ type: "text", text }] });
    }
    const { settleMs = lateUpdateMs } = link.dialect;
    const quietMs = Math.max(settleMs, this.#looksEmpty() ? emptyTurnWaitMs : 0);
    if (!withdrawn.aborted) await waitUntilQuiet(quietMs, longestExtraWaitMs, () => summary.outputEvents);
    if (this.#context.confined) await this.#context.confined.sandbox.sweep?.();
    if (withdrawn.aborted || textAt(end, "stopReason") !== "end_turn") return end;

    await this.#feed.beforeNextTurnEnds?.();
    this.#feed.beforeNextTurnEnds = undefined;
    for (const notice of this.#background.notices(end)) this.push(notice);
    if (link.dialect.lookUpFailure && !this.mayBeEmpty) {
      this.#recordedFailure = await link.dialect.lookUpFailure({
        sessionId: String(params.sessionId),
        sentAt,
        model: this.#feed.settings.picker("model").current,
        clues: this.summary,
      });
    }
    return end;
  }

  resultOf(end: unknown): TurnResult {
    const { dialect, peer } = this.#context.link;
    const { refusal, errors } = this.summary;
    const stopReason = textAt(end, "stopReason");
    const cancelledByUs = this.phase === "abandoned" || this.phase === "cancelled";
    const outcome = outcomeOf({
      stopReason: stopReason ?? this.#context.protocol.impliedStopReason,
      refusal,
      cancelledByUs,
      empty: this.#looksEmpty(),
    });
    const figures = this.#wasSent ? this.#feed.tokens.figures(end === undefined || cancelledByUs) : {};
    const summary = this.summary.result(outcome);
    const output = dialect.readOutput?.(end, summary);
    const result = withoutUndefined({ ...summary, stopReason, ...figures, output });
    if (outcome !== "empty") return result;
    const lead = "An empty turn often hides a failed request to the model.";
    const clues = [lead, ...errors, dialect.logHint, peer.tails().stderr];
    return { ...result, hint: peer.mask(clues.filter(Boolean).join("\n")) };
  }

  /** The failure that the agent reported as a normal end, if there is one. */
  hiddenFailure(result: TurnResult): RollcallError | undefined {
    const { link } = this.#context;
    if (this.phase !== "answered") return undefined;
    const found = this.#recordedFailure ?? link.dialect.readFailure?.(result, this.summary);
    if (!found) return undefined;
    const { message, status = statusIn(message), auth = status === 401 } = found;
    const code = auth ? "auth-required" : "agent-error";
    return link.error(code, `failed in its turn: ${message}`, adviceFor(found));
  }

  async #request(params: Fields): Promise<unknown> {
    const request = new PromptRequest(this.#context, this.#feed, params);
    if (this.#options.onTimeout) request.failOnTimeout(this.#options.onTimeout);
    this.#state = { phase: "sent", request };
    const [ending] = await Promise.allSettled([request.ended]);
    const failed = ending.status === "rejected";
    const cancelled = this.phase === "cancelling";
    this.#state = { phase: cancelled ? "cancelled" : failed ? "unsent" : "answered" };
    if (!failed) {
      this.#feed.tokens.readEnd(ending.value);
      return ending.value;
    }
    // Some agents answer a cancel with an error, and one that ignores it is killed.
    if (cancelled) return {};
    throw withDetails(ending.reason, this.#context.link.dialect.readErrorDetails?.(this.summary));
  }

  #looksEmpty(): boolean {
    return this.summary.outputEvents === 0 && !this.mayBeEmpty;
  }
}
