import type { Cost, TurnUsage } from "../types/events.js";

export const tokenFields: readonly Exclude<keyof TurnUsage, "partial">[] = [
  "inputTokens",
  "outputTokens",
  "thoughtTokens",
  "cachedReadTokens",
  "cachedWriteTokens",
  "totalTokens",
];

export function totalOf({ totalTokens, inputTokens = 0, outputTokens = 0 }: TurnUsage): number {
  return totalTokens ?? inputTokens + outputTokens;
}

/** Drops the noise that adding binary fractions leaves. */
export function roundAmount(amount: number): number {
  return Number(amount.toFixed(10));
}

/** Adds up the tokens of turns or tasks, on any engines. The sum is `partial` if one of them is, or is missing. */
export function sumUsage(usages: Iterable<TurnUsage | undefined>): TurnUsage | undefined {
  const all = [...usages];
  const known = all.filter((usage) => usage !== undefined);
  if (known.length === 0) return undefined;
  const sum: TurnUsage = {};
  for (const field of tokenFields) {
    if (known.every((usage) => usage[field] === undefined)) continue;
    const countOf = (usage: TurnUsage) => (field === "totalTokens" ? totalOf(usage) : (usage[field] ?? 0));
    sum[field] = known.reduce((count, usage) => count + countOf(usage), 0);
  }
  const lacksInput = sum.inputTokens !== undefined && known.some((usage) => usage.inputTokens === undefined);
  return lacksInput || all.some((usage) => !usage || usage.partial) ? { ...sum, partial: true } : sum;
}

/**
 * Adds up costs. The sum is `estimated` if one of them is, and `partial` if one of them is, or is missing.
 * Currencies are not converted: US dollars count, or else the first currency, and any other makes the sum `partial`.
 */
export function sumCosts(costs: Iterable<Cost | undefined>): Cost | undefined {
  const all = [...costs];
  const known = all.filter((cost) => cost !== undefined);
  const currency = known.some((cost) => cost.currency === "USD") ? "USD" : known[0]?.currency;
  if (currency === undefined) return undefined;
  const counted = known.filter((cost) => cost.currency === currency);
  return {
    amount: roundAmount(counted.reduce((amount, cost) => amount + cost.amount, 0)),
    currency,
    ...(counted.some((cost) => cost.estimated) && { estimated: true }),
    ...((counted.length < all.length || counted.some((cost) => cost.partial)) && { partial: true }),
  };
}
