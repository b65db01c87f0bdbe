import type { ToolCall } from "@rollcall/acp-client";
import type { CompareProgress, CompareResult } from "@rollcall/acp-task";
import { formatCost, formatCount } from "@rollcall/helpers";
import { clip, duration, hang, pad, plural, width } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import { callInBrief } from "../render/explain.js";
import { checkLines, describeChanges } from "../render/task.js";
import type { Page } from "../render/tool.js";

/** One engine, while it works and afterwards. */
export interface Row {
  engine: string;
  activity: string;
  result?: CompareResult;
}

const keptColumns = 4;
const activities = {
  copying: "Copying the files",
  preparing: "Running the set-up",
  starting: "Starting",
  checking: "Running the check",
};

export function updateRow(row: Row, progress: CompareProgress): void {
  if (progress.type === "done") row.result = progress.result;
  else if (progress.type !== "event") row.activity = activities[progress.type];
  else if (progress.event.type === "tool") row.activity = plainLine(progress.event.call.title.slice(0, 200));
  else if (progress.event.type === "thought") row.activity = "Thinking";
  else if (progress.event.type === "text") row.activity = "Answering";
}

/** An engine that is still at work shows what it is doing, in place of its figures. */
export function tableLines(rows: readonly Row[], page: Page, spinner = " "): string[] {
  const { dim, cyan, green, red } = page.style;
  const header = ["engine", "outcome", "check", "changes", "time", "tokens", "cost"];
  const cells = rows.map(({ engine, result }) => [
    clip(plainLine(engine), 20),
    ...(result ? cellsOf(result) : []),
  ]);
  const widths = header.map((title, column) => {
    const widest = Math.max(...cells.map((row) => width(row[column] ?? "")));
    return widest && Math.max(widest, title.length);
  });
  // On a narrow terminal the last columns go, since a row that wraps cannot be read.
  while (
    widths.length > keptColumns &&
    widths.reduce((sum, size) => sum + (size && size + 2), 0) > page.columns
  )
    widths.pop();
  const align = (row: readonly string[]) =>
    widths
      .flatMap((size, column) => (size > 0 ? pad(row[column] ?? "", size) : []))
      .join("  ")
      .trimEnd();
  const lines = rows.map(({ result, activity }, index) => {
    const line = align(cells[index] ?? []);
    if (result) return `${result.passed ? green("✓") : red("✗")} ${line}`;
    const name = pad(line, widths[0] ?? 0);
    return `${cyan(spinner)} ${name}  ${dim(clip(activity, page.columns - width(name) - 5))}`;
  });
  return [dim(`  ${align(header)}`), ...lines];
}

function cellsOf(result: CompareResult): string[] {
  const { outcome, check, durationMs, usage, cost } = result;
  const tokens = usage && (usage.totalTokens ?? (usage.inputTokens ?? 0) + (usage.outputTokens ?? 0));
  const checked =
    outcome === "error" || outcome === "cancelled" ? "not run" : check?.altered ? "altered" : "failed";
  return [
    outcome,
    check ? (check.passed ? "passed" : checked) : "",
    describeChanges(result.changes),
    duration(durationMs),
    tokens ? `${formatCount(tokens)}${usage?.partial ? "+" : ""}` : "",
    cost ? formatCost(cost) : "",
  ];
}

/** Why an engine did not pass, and what it was refused. */
export function problemLines(result: CompareResult, { style, columns }: Page): string[] {
  const { engine, error, check, denied, unapproved, hint } = result;
  const say = (text: string) => hang("", `${style.bold(plainLine(engine))}: ${plain(text).trim()}`, columns);
  const lines: string[] = [];
  if (error) lines.push(...say(`${error.message}\n${error.hint ?? ""}`));
  else if (hint) lines.push(...say(hint));
  const sample = (calls: readonly ToolCall[]) =>
    `${plural(calls.length, "call")}, such as "${clip(callInBrief(calls[0] as ToolCall), 60)}"`;
  if (denied.length > 0)
    lines.push(...say(`The policy denied ${sample(denied)}. See --approve and --allow.`));
  if (unapproved.length > 0)
    lines.push(...say(`It ran ${sample(unapproved)}, unasked and against the policy.`));
  if (check && !check.passed && !error && result.outcome !== "cancelled") {
    lines.push(
      ...say(check.altered ? "Without those changes, the check failed." : "The check failed."),
      ...checkLines(check, { style, columns }),
    );
  }
  return lines;
}
