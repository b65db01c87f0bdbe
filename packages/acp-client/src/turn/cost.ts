import { RollcallError } from "@rollcall/acp-transport";
import { isFields, lookUp } from "@rollcall/helpers";
import type { Cost, Price, Prices, TurnUsage } from "../types/events.js";
import { roundAmount } from "./sums.js";

const priceFields = ["input", "output", "cachedRead", "cachedWrite"];

/** Agents report what the whole session has cost. Without a new report, the turn's cost is not known. */
export function costSince(before: Cost | undefined, now: Cost | undefined): Cost | undefined {
  if (!now || now === before) return undefined;
  // A total that fell has started again.
  if (before?.currency !== now.currency || now.amount < before.amount) return now;
  return { amount: roundAmount(now.amount - before.amount), currency: now.currency };
}

/** The price under the first of a model's ids that has one. */
export function priceFor(
  prices: Prices | undefined,
  ids: readonly (string | undefined)[],
): Price | undefined {
  return [...ids, "*"].map((id) => (id === undefined ? undefined : lookUp(prices, id))).find(Boolean);
}

export function estimateCost(usage: TurnUsage, price: Price): Cost | undefined {
  const { inputTokens, outputTokens, cachedReadTokens = 0, cachedWriteTokens = 0 } = usage;
  if (inputTokens === undefined || outputTokens === undefined) return undefined;
  const { input, output, cachedRead = input, cachedWrite = input } = price;
  const millionths =
    (inputTokens - cachedReadTokens - cachedWriteTokens) * input +
    cachedReadTokens * cachedRead +
    cachedWriteTokens * cachedWrite +
    outputTokens * output;
  const cost = { amount: roundAmount(millionths / 1e6), currency: "USD", estimated: true } as const;
  return usage.partial ? { ...cost, partial: true } : cost;
}

/** A wrong price would give a cost of `NaN`, which passes no limit. */
export function checkPrices(prices: Prices | undefined): Prices | undefined {
  const isAmount = (value: unknown) => typeof value === "number" && value >= 0 && value < Infinity;
  const isPrice = (price: unknown) =>
    isFields(price) &&
    [price.input, price.output].every(isAmount) &&
    Object.entries(price).every(([key, value = 0]) => priceFields.includes(key) && isAmount(value));
  const wrong = Object.entries(prices ?? {}).find(([, price]) => !isPrice(price));
  if (!wrong && (prices === undefined || isFields(prices))) return prices;
  const subject = wrong ? `The price of "${wrong[0]}"` : "Each entry of `prices`";
  throw new RollcallError(
    "invalid-option",
    `${subject} must have \`input\` and \`output\`, and may have \`cachedRead\` and \`cachedWrite\`, in US dollars for a million tokens.`,
  );
}
