// The cells and sentences that every format for people shares. They are plain text, which each format escapes.
import { sumCosts, type TurnUsage } from "@rollcall/acp-client";
import { formatCost, formatCount, formatDuration, plural } from "@rollcall/helpers";
import { tokensOf } from "../../run/result.js";
import type { ChangeCount } from "../../store/record.js";
import { groupBy } from "../plan.js";
import { isFinished, isStorageFailure, lacksOnlyBranch } from "../record.js";
import type { BatchTask } from "../types.js";
import type { BatchReport, EngineSummary } from "./summary.js";

export type Verdict = "passed" | "failed" | "uncounted";

export const marks: Readonly<Record<Verdict, string>> = { passed: "✓", failed: "✗", uncounted: "–" };

const longestReason = 300;

export function verdictOf(task: BatchTask): Verdict {
  if (!isFinished(task)) return "uncounted";
  return task.passed ? "passed" : "failed";
}

export function statusOf({ state, outcome, passed }: BatchTask): string {
  if (state !== "ended") return state;
  return passed ? "passed" : String(outcome);
}

export function reasonOf({ passed, error, hint = "" }: BatchTask): string {
  const reason = passed ? "" : (error?.message ?? hint);
  return reason.length > longestReason ? `${reason.slice(0, longestReason)}…` : reason;
}

/** Only all is 100%, and only none is 0%. */
export function percent(share: number): string {
  const whole = Math.round(share * 100);
  if (share > 0 && share < 1 && whole % 100 === 0) return whole === 0 ? "<1%" : ">99%";
  return `${whole}%`;
}

export function describeTokens(tokens: number | undefined, usage: TurnUsage | undefined): string {
  return tokens === undefined ? "" : `${formatCount(tokens)}${usage?.partial ? "+" : ""}`;
}

export const engineHeads: readonly string[] = [
  "Engine",
  "Passed",
  "Rate",
  "95% interval",
  "Cost/task",
  "Median time",
  "Tokens/task",
  "Cost",
];

export function engineCells(summary: EngineSummary): string[] {
  const { passRate, interval, medianDurationMs, tokensPerTask, usage, cost, costPerTask } = summary;
  return [
    summary.engine,
    `${summary.passed}/${summary.total}`,
    passRate === undefined ? "" : percent(passRate),
    interval ? `${percent(interval.low)} to ${percent(interval.high)}` : "",
    costPerTask ? formatCost(costPerTask) : "",
    medianDurationMs === undefined ? "" : formatDuration(medianDurationMs),
    describeTokens(tokensPerTask, usage),
    cost ? formatCost(cost) : "",
  ];
}

function describeChanges({ files, added, removed }: ChangeCount): string {
  return files === 0 ? "no changes" : `${plural(files, "file")} +${added} -${removed}`;
}

export function figuresOf(task: BatchTask): Record<"changes" | "time" | "tokens" | "cost", string> {
  const { changes, durationMs, usage, cost } = task;
  return {
    changes: changes ? describeChanges(changes) : "",
    time: durationMs > 0 ? formatDuration(durationMs) : "",
    tokens: describeTokens(tokensOf(usage), usage),
    cost: cost ? formatCost(cost) : "",
  };
}

export const taskHeads: readonly string[] = [
  "Row",
  "Engine",
  "Outcome",
  "Task",
  "Changes",
  "Cost",
  "Time",
  "Branch",
];

export function taskRows(tasks: readonly BatchTask[]): string[][] {
  const hasRepeats = tasks.some(({ repeat }) => repeat > 1);
  return tasks.map((task) => {
    const { row, repeat, engine, id, branch = "" } = task;
    const { changes, cost, time } = figuresOf(task);
    return [hasRepeats ? `${row} (${repeat})` : row, engine, statusOf(task), id, changes, cost, time, branch];
  });
}

/** The cost is all that was spent, also on tasks that do not count. */
export function headline({ tasks }: BatchReport): string {
  const number = (verdict: Verdict) => tasks.filter((task) => verdictOf(task) === verdict).length;
  const cost = sumCosts(tasks.filter(({ attempts }) => attempts > 0).map((task) => task.cost));
  const uncounted = number("uncounted");
  const facts = [
    `${number("passed")} passed`,
    `${number("failed")} failed`,
    ...(uncounted > 0 ? [`${uncounted} not counted`] : []),
  ];
  return `${plural(tasks.length, "task")}: ${facts.join(", ")}.${cost ? ` Cost: ${formatCost(cost)}.` : ""}`;
}

/** What a reader must know before they trust the table of engines. Each starts with words of ours. */
export function notes({ engines, tasks }: BatchReport): string[] {
  const [best, ...others] = engines;
  const near = others.filter(({ interval }) => interval && interval.high >= (best?.interval?.low ?? 0));
  const tied = near.filter(({ passRate }) => passRate === best?.passRate);
  const names = (some: readonly EngineSummary[]) => some.map(({ engine }) => engine).join(", ");
  const uncounted = groupBy(tasks, (task) => (isFinished(task) ? undefined : task.engine));
  const figures = tasks
    .flatMap(({ usage, cost }) => [usage, cost])
    .concat(engines.flatMap(({ usage, cost }) => [usage, cost]));
  const legend = [
    tasks.some(({ cost }) => cost?.estimated) && "A figure with ~ is an estimate from your prices.",
    figures.some((figure) => figure?.partial) && "A figure that ends in + is a lower bound.",
  ];
  return [
    tied.length > 0 && `The pass rate of ${best?.engine} is the same as that of ${names(tied)}.`,
    near.length > tied.length &&
      `The interval of ${best?.engine} overlaps that of ${names(near.slice(tied.length))}, so its lead may be chance.`,
    ...[...uncounted].map(([engine, own]) => {
      const causes = [...groupBy(own, causeOf)].map(([cause, { length }]) => `${length} ${cause}`);
      return `Not counted for ${engine}: ${causes.join(", ")}.`;
    }),
    uncounted.size > 0 &&
      engines.length > 1 &&
      "The engines were not all judged on every task. Run the batch again to go on.",
    tasks.some(lacksOnlyBranch) && "A task that passed but got no branch counts as a pass for its engine.",
    legend.filter(Boolean).join(" "),
  ].flatMap((note) => note || []);
}

function causeOf({ state, outcome, error }: BatchTask): string {
  if (state === "ended") return "failed before the first prompt";
  if (state !== "postponed") return state;
  if (outcome === "cancelled") return "cancelled";
  if (isStorageFailure(error)) return "stopped by a failure to write";
  if (error?.kind === "login") return "stopped by a refused key or login";
  return error?.reason === "quota" ? "stopped by a spent quota" : "stopped by a rate limit";
}
