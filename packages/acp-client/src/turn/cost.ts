import type { TurnResult } from "../types/turn.js";

type Cost = TurnResult["cost"];

/** Agents report what the whole session has cost. Without a new report, the turn's cost is not known. */
export function costSince(before: Cost, now: Cost): Cost {
  if (!now || now === before) return undefined;
  // A total that fell has started again.
  if (before?.currency !== now.currency || now.amount < before.amount) return now;
  return { amount: Number((now.amount - before.amount).toFixed(10)), currency: now.currency };
}
