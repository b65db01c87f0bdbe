import { expect, it } from "vitest";
import { type Cost, sumCosts, sumUsage, type TurnUsage } from "../src/index.js";
import { checkPrices, estimateCost, priceFor } from "../src/turn/cost.js";
import { readSessionUsage, readTurnUsage, readUsagePatch } from "../src/wire/usage.js";

const parts = { cachedReadTokens: 1500, cachedWriteTokens: 100, thoughtTokens: 20, totalTokens: 2050 };
const whole: TurnUsage = { inputTokens: 2000, outputTokens: 50, ...parts };

it.each([
  ["within both", 2000, 50],
  ["beside the input", 400, 50],
  ["beside the output", 2000, 30],
  ["beside both", 400, 30],
])("reads the same figures when an agent counts the parts %s", (_, inputTokens, outputTokens) => {
  expect(readTurnUsage({ inputTokens, outputTokens, ...parts })).toEqual(whole);
});

it("takes a cost of zero for an unknown one, and over v2 lets null clear a figure", () => {
  expect(readSessionUsage({ used: 5, cost: { amount: 0, currency: "USD" } })).toStrictEqual({
    contextUsed: 5,
  });
  const before = { contextUsed: 5, contextSize: 100 };
  expect({ ...before, ...readUsagePatch({ used: null }) }).toEqual({ contextSize: 100 });
  expect({ ...before, ...readSessionUsage({ used: null }) }).toEqual(before);
});

it("adds up tokens, and marks a sum that lacks some", () => {
  expect(sumUsage([])).toBeUndefined();
  expect(sumUsage([undefined])).toBeUndefined();
  expect(sumUsage([whole, { inputTokens: 7, outputTokens: 3 }])).toEqual({
    ...whole,
    inputTokens: 2007,
    outputTokens: 53,
    totalTokens: 2060,
  });
  expect(sumUsage([whole, undefined])).toEqual({ ...whole, partial: true });
  expect(sumUsage([{ ...whole, partial: true }, whole])?.partial).toBe(true);
  expect(sumUsage([whole, { totalTokens: 10 }])).toEqual({ ...whole, totalTokens: 2060, partial: true });
});

it("adds up costs in one currency, and keeps their marks", () => {
  const usd = (amount: number): Cost => ({ amount, currency: "USD" });
  expect(sumCosts([undefined])).toBeUndefined();
  expect(sumCosts([usd(0.1), usd(0.2)])).toEqual(usd(0.3));
  expect(sumCosts([usd(1), { ...usd(2), estimated: true }])).toEqual({ ...usd(3), estimated: true });
  for (const other of [undefined, { amount: 5, currency: "EUR" }, { ...usd(0), partial: true as const }])
    expect(sumCosts([other, usd(1)])).toEqual({ ...usd(1), partial: true });
});

it("prices each kind of token once", () => {
  const price = { input: 2, output: 10 };
  expect(estimateCost(whole, price)).toEqual({ amount: 0.0045, currency: "USD", estimated: true });
  expect(estimateCost(whole, { ...price, cachedRead: 0.2, cachedWrite: 3 })?.amount).toBe(0.0019);
  expect(estimateCost({ totalTokens: 10 }, price)).toBeUndefined();
  expect(priceFor({ a: price }, [undefined, "constructor"])).toBeUndefined();
  expect(priceFor({ "*": price }, ["b"])).toBe(price);
});

it.each([
  { input: 1 },
  { input: "1", output: 1 },
  { input: -1, output: 1 },
  { input: 1, output: 1, cached: 1 },
  3,
])("refuses the price %j", (price) => {
  expect(() => checkPrices({ small: price as never })).toThrow('The price of "small" must have');
});
