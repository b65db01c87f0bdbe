import type { Cost, SessionUsage, TurnResult } from "@rollcall/acp-client";
import type {
  BatchTask,
  CheckResult,
  FileChange,
  TaskEvent,
  TaskResult,
  TaskSummary,
} from "@rollcall/acp-task";
import { formatCount as count } from "@rollcall/helpers";
import type { Channel } from "../output/channel.js";
import { clip, duration, hang, plural } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import { explainOutcome } from "./explain.js";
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

const shownCheckLines = 8;
const longestLine = 500;
const longestReason = 300;

export function describeChanges(changes: readonly FileChange[] = []): string {
  const total = (field: "added" | "removed") => changes.reduce((sum, change) => sum + change[field], 0);
  return describeCount({ files: changes.length, added: total("added"), removed: total("removed") });
}

export function describeCount({ files, added, removed }: NonNullable<TaskSummary["changes"]>): string {
  return files === 0 ? "no changes" : `${plural(files, "file")} +${added} -${removed}`;
}

/** The end of what a check printed. */
export function checkLines({ output }: CheckResult, { style, columns }: Page): string[] {
  const lines = plain(output)
    .replaceAll("\t", "  ")
    .split("\n")
    .filter((line) => line.trim());
  return lines
    .slice(-shownCheckLines)
    .map((line) => style.dim(`  │ ${clip(line, Math.min(columns, longestLine) - 4)}`));
}

export function activityOf(event: TaskEvent): string | undefined {
  if (event.type === "tool") return plainLine(event.call.title.slice(0, 200));
  if (event.type === "retry-planned") return `Waiting ${duration(event.waitMs)} to try again`;
  const words: Partial<Record<string, string>> = {
    thought: "Thinking",
    text: "Answering",
    "attempt-started": "Working",
    "check-started": "Running the check",
  };
  return words[event.type];
}

export function endedLine(task: BatchTask, name: string, { style }: Channel): string {
  const { id, state, outcome, passed, changes, durationMs, cost, branch, error, hint } = task;
  const mark = passed ? style.green("✓") : state === "ended" ? style.red("✗") : style.yellow("-");
  const facts = [
    state === "ended" ? outcome : state,
    changes && describeCount(changes),
    durationMs > 0 && duration(durationMs),
    cost && describeCost(cost),
    branch && `branch ${branch}`,
    !passed && (error?.message ?? hint)?.slice(0, 10 * longestReason).replace(/\s+/g, " "),
  ];
  const shown = facts.flatMap((fact) => (fact ? clip(plainLine(fact), longestReason) : []));
  return `${mark} ${style.dim(id)} ${[name, ...shown].join(" · ")}`;
}
