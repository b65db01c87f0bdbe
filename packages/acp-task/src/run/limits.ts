import { type AgentEvent, type Notice, RollcallError, type TurnResult } from "@rollcall/acp-client";
import { isFinal } from "@rollcall/acp-client/ui";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type { Limits } from "../types.js";
import { tokensOf } from "./result.js";

type LimitName = keyof Limits;
type NameOf = (limit: LimitName) => string;

const units: Readonly<Record<LimitName, string>> = { steps: "tool calls", tokens: "tokens", cost: "USD" };

/** Refuses a limit that cannot be kept, and gives a notice for each that can only be checked late. */
export function checkLimits(
  limits: Limits,
  engine: EngineProfile | undefined,
  nameOf: NameOf,
  { prices = {}, endpoint }: Pick<EngineOptions, "prices" | "endpoint"> = {},
): Notice[] {
  const notices: Notice[] = [];
  const { tokens, cost, requests } = engine?.reports ?? {};
  // Without an endpoint the model is not known yet. `Budget` stops the task if it turns out to have no price.
  const mayHavePrice = Object.keys(prices).some((id) => id === "*" || id.includes(endpoint?.model ?? ""));
  const canEstimate = mayHavePrice && tokens !== "never" && (cost === "never" || endpoint !== undefined);
  const estimateTime = requests ? "during-turn" : "after-turn";
  const times = { tokens, cost: canEstimate ? estimateTime : cost };
  for (const name of ["tokens", "cost"] as const) {
    const when = limits[name] === undefined ? undefined : times[name];
    const subject = `${engine?.label ?? "The agent"} reports`;
    if (when === "never") {
      const remedy = tokens === "never" ? "" : "With `prices` for its model, the cost is estimated. ";
      throw new RollcallError("unsupported", `${subject} no ${name}, so ${nameOf(name)} cannot be kept.`, {
        engine: engine?.label,
        hint: `${remedy}${nameOf("steps")} works on every engine.`,
      });
    }
    if (when === "after-turn") {
      const text = `${subject} ${name} only when a turn ends, so a turn can go past ${nameOf(name)}.`;
      notices.push({ level: "warning", text });
    }
  }
  return notices;
}

/** Counts what a task uses, over all of its turns. */
export class Budget {
  readonly #limits: Limits;
  readonly #nameOf: NameOf;
  /** What the turns that have ended used. Absent until the engine gives a figure. */
  readonly #spent: Limits = {};
  #turn = new TurnCount();
  /** The cost limit rests on a price, since the engine reports no cost. */
  readonly #needsPrice: boolean;
  #lacksPrice = false;
  readonly #children: Budget[] = [];
  /** Stops the running turn. */
  onExceeded: (() => void) | undefined;

  constructor(limits: Limits, nameOf: NameOf, engine?: EngineProfile) {
    this.#needsPrice = limits.cost !== undefined && engine?.reports?.cost === "never";
    this.#limits = limits;
    this.#nameOf = nameOf;
  }

  /** Counts what a delegated task uses, which is part of what this one does. */
  addChild(): Budget {
    const child = new Budget({}, this.#nameOf);
    this.#children.push(child);
    return child;
  }

  /** Call it after this task or a child has used something. Says whether a limit is passed. */
  check(): boolean {
    if (this.exceeded) this.onExceeded?.();
    return this.exceeded !== undefined;
  }

  #used(name: LimitName): number {
    const own = (this.#spent[name] ?? 0) + (this.#turn.used[name] ?? 0);
    return this.#children.reduce((sum, child) => sum + child.#used(name), own);
  }

  add(event: AgentEvent): void {
    this.#turn.add(event);
    if (event.type === "usage" && event.turnUsage && !event.turnCost) this.#lacksPrice = true;
  }

  /** The turn's own figures replace our estimates, unless they are partial and less than it used. */
  endTurn({ usage, cost }: TurnResult): void {
    const { used } = this.#turn;
    if (usage && !cost) this.#lacksPrice = true;
    const tokens = tokensOf(usage);
    const reported = { steps: undefined, tokens, cost: cost?.currency === "USD" ? cost.amount : undefined };
    const isPartial = { steps: true, tokens: usage?.partial, cost: cost?.partial };
    for (const name of Object.keys(units) as LimitName[]) {
      const amount = reported[name] ?? used[name];
      if (amount === undefined) continue;
      const least = isPartial[name] ? (used[name] ?? 0) : 0;
      this.#spent[name] = (this.#spent[name] ?? 0) + Math.max(amount, least);
    }
    this.#turn = new TurnCount();
  }

  /** The first limit that has been passed. */
  get exceeded(): { stopReason: string; hint: string } | undefined {
    if (this.#needsPrice && this.#lacksPrice) {
      const hint = `\`prices\` has no entry for the agent's model, so ${this.#nameOf("cost")} cannot be kept.`;
      return { stopReason: "max_cost", hint };
    }
    for (const [name, limit] of Object.entries(this.#limits) as [LimitName, number | undefined][]) {
      if (limit === undefined || this.#used(name) <= limit) continue;
      const hint = `The task went past ${limit} ${units[name]} (${this.#nameOf(name)}).`;
      return { stopReason: `max_${name}`, hint };
    }
    return undefined;
  }

  /** For an engine of which we could not know in advance that it gives no figures. */
  noticesOfMissingFigures(): Notice[] {
    return (["tokens", "cost"] as const)
      .filter((name) => this.#limits[name] !== undefined && this.#spent[name] === undefined)
      .map((name) => ({
        level: "warning",
        text: `The agent reported no figure in ${units[name]}, so ${this.#nameOf(name)} had no effect.`,
      }));
  }
}

/**
 * What one turn has used, as far as its events tell. While a turn runs, many engines report only how full the context is.
 * That is the size of the latest request to the model, and a new request follows each round of tool calls.
 */
class TurnCount {
  readonly used: Limits = {};
  readonly #calls = new Set<string>();
  readonly #openCalls = new Set<string>();
  #earlierRequests = 0;
  #roundEnded = false;

  add(event: AgentEvent): void {
    if (event.type === "tool") this.#addCall(event.call.id, isFinal(event.call.status));
    if (event.type !== "usage") return;
    const { contextUsed } = event.usage;
    if (event.turnCost?.currency === "USD") this.used.cost = event.turnCost.amount;
    if (event.turnUsage) this.used.tokens = tokensOf(event.turnUsage) ?? 0;
    if (event.turnUsage || contextUsed === undefined) return;
    if (this.#roundEnded) this.#earlierRequests = this.used.tokens ?? 0;
    this.#roundEnded = false;
    this.used.tokens = this.#earlierRequests + contextUsed;
  }

  #addCall(id: string, ended: boolean): void {
    const isNew = !this.#calls.has(id);
    if (isNew) this.used.steps = (this.used.steps ?? 0) + 1;
    this.#calls.add(id);
    if (!ended) this.#openCalls.add(id);
    else if ((this.#openCalls.delete(id) || isNew) && this.#openCalls.size === 0) this.#roundEnded = true;
  }
}
