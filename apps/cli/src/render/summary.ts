import type { Cost, SessionUsage, TurnResult } from "@rollcall/acp-client";
import type { TaskResult } from "@rollcall/acp-task";
import { formatCount as count } from "@rollcall/helpers";
import { duration, hang } from "../output/layout.js";
import { plainLine } from "../output/plain.js";
import { explainOutcome } from "./explain.js";
import { checkLines, describeChanges } from "./task.js";
import type { Page } from "./tool.js";

/** The last lines of a turn: how it ended and what it took. What the agent did not report is left out. */
export function summaryLines(
  result: TurnResult & Partial<Pick<TaskResult, "changes" | "check" | "durationMs" | "id" | "branch">>,
  usage: SessionUsage,
  elapsedMs: number,
  page: Page,
): string[] {
  const { dim, yellow } = page.style;
  const { inputTokens, outputTokens, totalTokens } = result.usage ?? {};
  const tokens = [
    inputTokens !== undefined && `${count(inputTokens)} in`,
    outputTokens !== undefined && `${count(outputTokens)} out`,
  ].filter(Boolean);
  const atLeast = result.usage?.partial ? "at least " : "";
  const cost = result.cost?.estimated || result.id ? result.cost : usage.cost;
  const facts = [
    result.outcome,
    result.changes && describeChanges(result.changes),
    result.branch && `on the branch ${plainLine(result.branch)}`,
    duration(result.durationMs ?? elapsedMs),
    tokens.length > 0
      ? `tokens ${atLeast}${tokens.join(", ")}`
      : totalTokens !== undefined && `${atLeast}${count(totalTokens)} tokens`,
    contextUse(usage),
    cost && describeCost(cost),
    result.id && `task ${result.id}`,
  ];
  const line = hang("", facts.filter(Boolean).join(" · "), page.columns).map(dim);
  if (result.outcome === "completed") return line;
  const check = result.check?.passed === false ? checkLines(result.check, page) : [];
  return [...hang(`${yellow("!")} `, explainOutcome(result), page.columns), ...check, ...line];
}

export function describeCost({ amount, currency, estimated, partial }: Cost): string {
  const marks = `${partial ? "at least " : ""}${estimated ? "~" : ""}`;
  return `${marks}${Number(amount.toFixed(4))} ${plainLine(currency)}`;
}

function contextUse({ contextUsed, contextSize }: SessionUsage): string | undefined {
  if (contextUsed === undefined) return undefined;
  if (!contextSize) return `context ${count(contextUsed)}`;
  const percent = (100 * contextUsed) / contextSize;
  return `context ${percent > 0 && percent < 1 ? "<1" : Math.round(percent)}% of ${count(contextSize)}`;
}
