import { type Fields, fieldsOf } from "@rollcall/helpers";
import { costSince, estimateCost, priceFor } from "../turn/cost.js";
import { sumUsage, tokenFields } from "../turn/sums.js";
import type { Dialect } from "../types/dialect.js";
import type { AgentEvent, Cost, Prices, TurnUsage } from "../types/events.js";
import type { TurnResult } from "../types/turn.js";
import { readTurnUsage } from "../wire/usage.js";

/** What a meter reads of its session. */
interface MeteredSession {
  usage: { cost?: Cost };
  /** Its cost then starts from a total that we may not know. */
  reopened: boolean;
  settings: { picker(setting: "model"): { current?: string } };
}

/** What has been counted in one turn. */
interface Count {
  prices?: Prices;
  costBefore?: Cost;
  /** The sum of the model requests that were reported one by one. */
  requests?: TurnUsage;
  /** The sum of what the turn's prompts ended with. Steering can make them several. */
  ends?: TurnUsage;
  lastEnd?: unknown;
  /** A call spent tokens that the agent does not count. */
  hasUncounted?: boolean;
}

function add(sum: TurnUsage | undefined, usage: TurnUsage | undefined): TurnUsage | undefined {
  return sum && usage ? sumUsage([sum, usage]) : (sum ?? usage);
}

/** Arrives at the tokens, the cost and the model of a session's latest turn, however the engine counts them. */
export class TokenMeter {
  readonly #dialect: Dialect;
  readonly #session: MeteredSession;
  #count: Count = {};
  #runningTotal: TurnUsage | undefined;
  /** Unlike the session's own figure, this is never cleared. */
  #sessionCost: Cost | undefined;

  constructor(dialect: Dialect, session: MeteredSession) {
    this.#dialect = dialect;
    this.#session = session;
  }

  startTurn(prices: Prices | undefined): void {
    this.#count = { prices, costBefore: this.#readSessionCost() };
  }

  readChunk(update: Fields): void {
    if (this.#dialect.usage === "chunks") this.addRequest(fieldsOf(update._meta).usage);
  }

  /** Whether it had any tokens. */
  addRequest(raw: unknown): boolean {
    const usage = readTurnUsage(raw);
    this.#count.requests = add(this.#count.requests, usage);
    return usage !== undefined;
  }

  /** Gives the event back, a `usage` event with the turn's figures so far. */
  readEvent(event: AgentEvent): AgentEvent {
    if (event.type === "tool" && this.#dialect.spendsUncounted?.(event.call)) this.#count.hasUncounted = true;
    if (event.type !== "usage") return event;
    const turnUsage = this.#count.requests;
    const turnCost = this.#cost(turnUsage);
    return { ...(turnUsage && { turnUsage }), ...(turnCost && { turnCost }), ...event };
  }

  readEnd(end: unknown): void {
    const reported = readTurnUsage(this.#dialect.readUsage?.(end)) ?? readTurnUsage(fieldsOf(end).usage);
    const usage = reported && this.#dialect.usage === "cumulative" ? this.#growth(reported) : reported;
    this.#count.ends = add(this.#count.ends, usage);
    this.#count.lastEnd = end;
  }

  /** A turn that was cut short may have had a request under way, which nobody counted. */
  figures(wasCutShort: boolean): Pick<TurnResult, "usage" | "cost" | "model"> {
    const { ends, requests, hasUncounted } = this.#count;
    const counted = ends && !ends.partial && !wasCutShort ? ends : (requests ?? ends);
    const usage = counted && (wasCutShort || hasUncounted) ? { ...counted, partial: true as const } : counted;
    const cost = this.#cost(usage);
    return { usage, cost: cost && wasCutShort ? { ...cost, partial: true } : cost, model: this.#model() };
  }

  #growth(total: TurnUsage): TurnUsage | undefined {
    const before = this.#runningTotal;
    this.#runningTotal = total;
    const fields = tokenFields.filter((field) => total[field] !== undefined);
    const growth = fields.map((field) => [field, (total[field] ?? 0) - (before?.[field] ?? 0)] as const);
    // A total that fell has started again.
    return growth.some(([, tokens]) => tokens < 0) ? total : readTurnUsage(Object.fromEntries(growth));
  }

  /** The user's price wins, since an agent may guess the price of a model that it does not know. */
  #cost(usage: TurnUsage | undefined): Cost | undefined {
    const { prices, costBefore } = this.#count;
    const sessionCost = this.#readSessionCost();
    const price = prices && priceFor(prices, [this.#chosenModel(), this.#model()]);
    const estimate = price && usage && estimateCost(usage, price);
    if (estimate || (price && !this.#count.lastEnd)) return estimate;
    return this.#session.reopened && !costBefore ? undefined : costSince(costBefore, sessionCost);
  }

  #readSessionCost(): Cost | undefined {
    this.#sessionCost = this.#session.usage.cost ?? this.#sessionCost;
    return this.#sessionCost;
  }

  #chosenModel(): string | undefined {
    return this.#session.settings.picker("model").current;
  }

  #model(): string | undefined {
    const chosen = this.#chosenModel();
    return this.#dialect.readModel?.(chosen, this.#count.lastEnd) ?? chosen;
  }
}
