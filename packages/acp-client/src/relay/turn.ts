import { setMaxListeners } from "node:events";
import { RollcallError } from "@rollcall/acp-transport";
import {
  entriesOf,
  type Fields,
  fieldsOf,
  rpcCodes,
  textOf,
  withoutUndefined,
} from "@rollcall/acp-transport/internal";
import { quietPeriod, type Stop, whenSilent } from "../agent/timeouts.js";
import { readPermissionRequest } from "../permissions/answer-permission.js";
import type { TurnSink } from "../session/feed.js";
import type { LiveSession } from "../session/live-session.js";
import { responseGraceMs } from "../turn/exchange.js";
import { drainCapMs, emptyDrainMs, emptyTurnHint, slashCommand } from "../turn/live-turn.js";
import type { Messages } from "../turn/messages.js";
import { outcomeOf } from "../turn/outcome.js";
import { Tally } from "../turn/tally.js";
import type { DisguisedQuestion } from "../types/dialect.js";
import type { AgentEvent } from "../types/events.js";
import type { RelayedTurn } from "../types/relayed-turn.js";
import { relayedError } from "./error.js";

export class FollowedTurn implements RelayedTurn, TurnSink {
  readonly id: string = crypto.randomUUID();
  readonly response: Promise<unknown>;
  readonly messages: Messages;
  readonly #session: LiveSession;
  readonly #tally = new Tally(true);
  readonly #withdrawal = new AbortController();
  #finish: (end: unknown) => void = () => {};
  #stopGrace: Stop | undefined;
  #mayBeEmpty: boolean;

  constructor(session: LiveSession, params: Fields) {
    this.#session = session;
    this.messages = this.#tally.messages;
    this.#mayBeEmpty = slashCommand.test(textOf(entriesOf(params.prompt)[0]?.text) ?? "");
    session.feed.turn = this;
    setMaxListeners(0, this.withdrawn);
    this.response = this.#run(params).finally(() => {
      this.#stopGrace?.();
      this.#withdrawal.abort();
    });
  }

  get withdrawn(): AbortSignal {
    return this.#withdrawal.signal;
  }

  read(update: unknown): void {
    this.#session.feed.read(fieldsOf(update));
  }

  readQuestion(params: unknown): DisguisedQuestion | undefined {
    const { reading } = readPermissionRequest(this.#session, fieldsOf(params));
    return reading && "question" in reading ? reading : undefined;
  }

  push(event: AgentEvent): void {
    this.#tally.add(event);
  }

  endSoon(stopReason: string): void {
    const activity = () => this.#session.feed.frames;
    this.#stopGrace ??= whenSilent(responseGraceMs, activity, () => this.#finish({ stopReason }));
  }

  allowEmpty(): void {
    this.#mayBeEmpty = true;
  }

  cancelled(): void {
    this.#withdrawal.abort();
  }

  async #run(params: Fields): Promise<unknown> {
    const { link, withLogin } = this.#session.context;
    const meta = link.dialect.promptMeta?.(this.id);
    const sent = meta ? { ...params, _meta: { ...meta, ...fieldsOf(params._meta) } } : params;
    const send = () =>
      new Promise((resolve, reject) => {
        this.#finish = resolve;
        link.peer.request("session/prompt", sent).then(resolve, reject);
      });
    const mayRetry = () => this.#tally.output === 0 && !this.withdrawn.aborted;
    const end = await withLogin(send, mayRetry).catch((error: unknown) => {
      const cancelled = error instanceof RollcallError && error.rpc?.code === rpcCodes.cancelled;
      if (cancelled) return { stopReason: "cancelled" };
      throw relayedError(link, error, "session/prompt");
    });

    const quietMs = Math.max(link.dialect.settleMs ?? 0, this.#looksEmpty() ? emptyDrainMs : 0);
    if (quietMs > 0 && !this.withdrawn.aborted)
      await quietPeriod(quietMs, quietMs + drainCapMs, () => this.#tally.output);
    if (!this.withdrawn.aborted) this.#refuseSilentFailure(textOf(fieldsOf(end).stopReason));
    return end;
  }

  #looksEmpty(): boolean {
    return this.#tally.output === 0 && !this.#mayBeEmpty;
  }

  #refuseSilentFailure(stopReason: string | undefined): void {
    const { link } = this.#session.context;
    const outcome = outcomeOf({
      stopReason,
      refusal: "none",
      cancelledByUs: false,
      empty: this.#looksEmpty(),
    });
    const found = link.dialect.readFailure?.(
      withoutUndefined({ ...this.#tally.result(outcome), stopReason }),
      this.#tally,
    );
    if (found)
      throw link.error(found.auth ? "auth-required" : "agent-error", `failed in its turn: ${found.message}`);
    if (outcome !== "empty") return;
    const hint = [emptyTurnHint, ...this.#tally.errors, link.dialect.logHint].filter(Boolean).join("\n");
    throw link.error("empty-turn", "ended its turn with no answer.", { hint: link.peer.mask(hint) });
  }
}
