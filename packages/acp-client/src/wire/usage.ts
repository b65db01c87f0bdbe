import { type Fields, fieldsOf, numberOf, textOf, withoutUndefined } from "@rollcall/helpers";
import { tokenFields } from "../turn/sums.js";
import type { SessionUsage, TurnUsage } from "../types/events.js";

/** No turn takes zero tokens: an agent that reports only zeros does not know. */
export function readTurnUsage(raw: unknown): TurnUsage | undefined {
  const fields = fieldsOf(raw);
  const usage: TurnUsage = withoutUndefined(
    Object.fromEntries(tokenFields.map((field) => [field, numberOf(fields[field])])),
  );
  if (!Object.values(usage).some(Boolean)) return undefined;
  return { ...withPartsIncluded(usage), ...(fields.partial === true && { partial: true }) };
}

/** Some agents count cached tokens and thoughts within the input and the output, and some beside. The total tells. */
function withPartsIncluded(usage: TurnUsage): TurnUsage {
  const { inputTokens, outputTokens, totalTokens, thoughtTokens = 0 } = usage;
  if (inputTokens === undefined || outputTokens === undefined) return usage;
  const cached = (usage.cachedReadTokens ?? 0) + (usage.cachedWriteTokens ?? 0);
  const rest = (totalTokens ?? 0) - inputTokens - outputTokens;
  const bothBeside = rest === cached + thoughtTokens;
  const cachedBeside = bothBeside || rest === cached || cached > inputTokens;
  const thoughtsBeside =
    bothBeside || (rest === thoughtTokens && !cachedBeside) || thoughtTokens > outputTokens;
  const input = inputTokens + (cachedBeside ? cached : 0);
  const output = outputTokens + (thoughtsBeside ? thoughtTokens : 0);
  const total = totalTokens !== undefined && { totalTokens: Math.max(totalTokens, input + output) };
  return { ...usage, inputTokens: input, outputTokens: output, ...total };
}

/** Agents give a cost of zero for a model whose price they do not know. */
export function readSessionUsage(update: Fields): SessionUsage {
  const amount = numberOf(fieldsOf(update.cost).amount);
  const currency = textOf(fieldsOf(update.cost).currency);
  return withoutUndefined({
    contextUsed: numberOf(update.used) || undefined,
    contextSize: numberOf(update.size) || undefined,
    cost: amount && currency ? { amount, currency } : undefined,
  });
}

/** Over v2 a figure that is left out stays, and `null` clears it. */
export function readUsagePatch(update: Fields): SessionUsage {
  return {
    ...(update.used === null && { contextUsed: undefined }),
    ...(update.size === null && { contextSize: undefined }),
    ...(update.cost === null && { cost: undefined }),
    ...readSessionUsage(update),
  };
}
