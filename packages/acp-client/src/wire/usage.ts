import { type Fields, fieldsOf, numberOf, textOf, withoutUndefined } from "@rollcall/helpers";
import type { SessionUsage, TurnUsage } from "../types/events.js";

const tokenFields = [
  "inputTokens",
  "outputTokens",
  "thoughtTokens",
  "cachedReadTokens",
  "cachedWriteTokens",
  "totalTokens",
] as const;

/** No turn takes zero tokens: an agent that reports only zeros does not know. */
export function readTurnUsage(raw: unknown): TurnUsage | undefined {
  const usage: TurnUsage = withoutUndefined(
    Object.fromEntries(tokenFields.map((field) => [field, numberOf(fieldsOf(raw)[field])])),
  );
  return Object.values(usage).some(Boolean) ? usage : undefined;
}

export function readSessionUsage(update: Fields): SessionUsage {
  const amount = numberOf(fieldsOf(update.cost).amount);
  const currency = textOf(fieldsOf(update.cost).currency);
  return withoutUndefined({
    contextUsed: numberOf(update.used) || undefined,
    contextSize: numberOf(update.size) || undefined,
    cost: amount !== undefined && currency ? { amount, currency } : undefined,
  });
}
