// What a batch says about each engine.

import { type Cost, sumCosts, sumUsage, type TurnUsage } from "@rollcall/acp-client";
import { withoutUndefined } from "@rollcall/helpers";
import { tokensOf } from "../../run/result.js";
import { groupBy } from "../plan.js";
import { isFinished, lacksOnlyBranch } from "../record.js";
import type { Batch, BatchTask } from "../types.js";

/** All but `notCounted` is about the tasks that count. A figure that no task has is absent. */
export interface EngineSummary {
  engine: string;
  passed: number;
  /** The tasks that count: those that have ended, unless they failed before the agent got its prompt. */
  total: number;
  /** The others, such as those that a rate limit, a quota or a refused key has postponed. */
  notCounted: number;
  /** From 0 to 1. */
  passRate?: number;
  /** The 95% interval of `passRate`. */
  interval?: { low: number; high: number };
  medianDurationMs?: number;
  /** The sum. */
  usage?: TurnUsage;
  /** The mean of the tasks that started an agent. It is a lower bound if `usage` is. */
  tokensPerTask?: number;
  /** The sum. */
  cost?: Cost;
  costPerTask?: Cost;
}

export interface BatchReport extends Batch {
  /** The best pass rate first, and then the cheapest. */
  engines: EngineSummary[];
}

/** The z-score of a 95% interval. */
const z = 1.959964;

export function summarizeBatch(batch: Batch): BatchReport {
  const engines = [...groupBy(batch.tasks, ({ engine }) => engine)].map(([id, tasks]) =>
    summarize(id, tasks),
  );
  const price = ({ costPerTask }: EngineSummary) => costPerTask?.amount ?? Number.MAX_VALUE;
  engines.sort((a, b) => (b.passRate ?? -1) - (a.passRate ?? -1) || price(a) - price(b));
  return { ...batch, engines };
}

function summarize(engine: string, all: readonly BatchTask[]): EngineSummary {
  const counted = all
    .filter(isFinished)
    .map((task) => (lacksOnlyBranch(task) ? { ...task, passed: true } : task));
  const passed = counted.filter((task) => task.passed).length;
  // A check that passed first took no agent, and would make the engine look fast and free.
  const worked = counted.filter(({ attempts }) => attempts > 0);
  const usage = sumUsage(worked.map((task) => task.usage));
  const cost = sumCosts(worked.map((task) => task.cost));
  const tokens = tokensOf(usage);
  return withoutUndefined({
    engine,
    passed,
    total: counted.length,
    notCounted: all.length - counted.length,
    ...(counted.length > 0 && { passRate: passed / counted.length, interval: intervalOf(counted, passed) }),
    medianDurationMs: median(worked.map(({ durationMs }) => durationMs)),
    usage,
    tokensPerTask: tokens && Math.round(tokens / worked.length),
    cost,
    costPerTask: cost && { ...cost, amount: Number((cost.amount / worked.length).toPrecision(10)) },
  });
}

function median(values: number[]): number | undefined {
  const sorted = values.toSorted((a, b) => a - b);
  const [below, above] = [sorted[(sorted.length - 1) >> 1], sorted[sorted.length >> 1]];
  return below === undefined || above === undefined ? undefined : (below + above) / 2;
}

/** Wilson's score interval, which holds also for few tasks and for rates near 0 or 1. */
function intervalOf(tasks: readonly BatchTask[], passed: number): { low: number; high: number } {
  const rate = passed / tasks.length;
  const size = effectiveSize(tasks, rate);
  const centre = size * rate + z ** 2 / 2;
  const spread = z * Math.sqrt(size * rate * (1 - rate) + z ** 2 / 4);
  const scale = size + z ** 2;
  return {
    low: rate === 0 ? 0 : (centre - spread) / scale,
    high: rate === 1 ? 1 : (centre + spread) / scale,
  };
}

/**
 * Repeats of a row tend to end alike, so they tell less than as many new rows would. This is the number of independent
 * tasks that would give the variance found between the rows. It lies between the number of rows and that of tasks.
 */
function effectiveSize(tasks: readonly BatchTask[], rate: number): number {
  const rows = [...groupBy(tasks, ({ row }) => row).values()];
  // With one row, the question is how often that row passes.
  if (rows.length === 1 || rows.length === tasks.length) return tasks.length;
  if (rate === 0 || rate === 1) return rows.length;
  const deviations = rows.map((row) => row.filter(({ passed }) => passed).length - rate * row.length);
  const squares = deviations.reduce((sum, deviation) => sum + deviation ** 2, 0);
  const variance = (squares * rows.length) / (rows.length - 1) / tasks.length ** 2;
  return Math.min(Math.max((rate * (1 - rate)) / variance, rows.length), tasks.length);
}
