import { type Fields, fieldsOf } from "@rollcall/helpers";
import type { Dialect } from "../types/dialect.js";
import type { TurnUsage } from "../types/events.js";
import { readTurnUsage } from "../wire/usage.js";

function plus(usage: TurnUsage, other: TurnUsage | undefined, sign: 1 | -1): TurnUsage {
  const fields = Object.keys(usage) as (keyof TurnUsage)[];
  return Object.fromEntries(
    fields.map((field) => [field, (usage[field] ?? 0) + sign * (other?.[field] ?? 0)]),
  );
}

/** Arrives at one turn's tokens, however the engine counts them. */
export class TokenMeter {
  readonly #dialect: Dialect;
  #chunks: TurnUsage | undefined;
  #runningTotal: TurnUsage | undefined;

  constructor(dialect: Dialect) {
    this.#dialect = dialect;
  }

  readChunk(update: Fields): void {
    const usage = this.#dialect.usage === "chunks" && readTurnUsage(fieldsOf(update._meta).usage);
    if (usage) this.#chunks = plus(usage, this.#chunks, 1);
  }

  endTurn(end: unknown): TurnUsage | undefined {
    const reported =
      readTurnUsage(fieldsOf(end).usage) ?? readTurnUsage(this.#dialect.readUsage?.(end)) ?? this.#chunks;
    this.#chunks = undefined;
    if (!reported || this.#dialect.usage !== "cumulative") return reported;
    const growth = plus(reported, this.#runningTotal, -1);
    this.#runningTotal = reported;
    // A total that fell has started again.
    return Object.values(growth).some((tokens) => tokens < 0) ? reported : readTurnUsage(growth);
  }
}
