// The report for a terminal, as Markdown, and as CSV.
import { escapeMarkdown, legible } from "@rollcall/helpers";
import { stringify } from "csv-stringify/sync";
import measure from "fast-string-truncated-width";
import { tokensOf } from "../../run/result.js";
import { isFinished } from "../record.js";
import type { BatchTask } from "../types.js";
import type { BatchReport } from "./summary.js";
import {
  engineCells,
  engineHeads,
  headline,
  marks,
  notes,
  reasonOf,
  taskHeads,
  taskRows,
  verdictOf,
} from "./words.js";

const widestCell = 48;
const keptColumns = 4;

/** The engines come last, where they stay on the screen. */
export function toTable(report: BatchReport, columns: number): string {
  const { tasks, engines } = report;
  const [head, ...lines] = align(dropEmpty([taskHeads, ...taskRows(tasks)]), columns - 2);
  const taskLines = tasks.flatMap((task, index) => {
    const reason = clip(legible(reasonOf(task)), columns - 4);
    return [`${marks[verdictOf(task)]} ${lines[index]}`, ...(reason ? [`    ${reason}`] : [])];
  });
  const blocks = [
    [`  ${head}`, ...taskLines],
    align(dropEmpty([engineHeads, ...engines.map(engineCells)]), columns),
    [headline(report), ...notes(report)].map(legible),
  ];
  return `${blocks.map((block) => block.join("\n")).join("\n\n")}\n`;
}

function dropEmpty(rows: readonly (readonly string[])[]): string[][] {
  const isUsed = rows[0]?.map((_, column) => rows.some((row, index) => index > 0 && row[column])) ?? [];
  return rows.map((row) => row.filter((_, column) => isUsed[column]));
}

function clip(text: string, limit: number): string {
  const { index, truncated } = measure(text, { limit, ellipsis: "…" });
  return truncated ? `${text.slice(0, index)}…` : text;
}

/** A row that wraps cannot be read. So on a narrow terminal the last columns go, and then the widest ones shrink. */
function align(given: readonly string[][], columns: number): string[] {
  const rows = given.map((row) => row.map(legible));
  const limit = Number.isFinite(columns) ? widestCell : 4 * widestCell;
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, Math.min(measure(row[column] ?? "").width, limit)), 0),
  );
  const isTooWide = () => widths.reduce((sum, width) => sum + width + 2, -2) > columns;
  while (isTooWide() && widths.length > keptColumns) widths.pop();
  for (let widest = Math.max(...widths); isTooWide() && widest > 12; widest = Math.max(...widths))
    widths[widths.indexOf(widest)] = widest - 1;
  const fit = (text: string, width: number) => {
    const cell = clip(text, width);
    return cell + " ".repeat(Math.max(width - measure(cell).width, 0));
  };
  return rows.map((row) =>
    widths
      .map((width, column) => fit(row[column] ?? "", width))
      .join("  ")
      .trimEnd(),
  );
}

export function toMarkdown(report: BatchReport): string {
  const { name, tasks, engines } = report;
  const table = (rows: readonly (readonly string[])[]) => {
    const [head = [], ...body] = dropEmpty(rows).map((row) => row.map(escapeMarkdown));
    return [head, head.map(() => "---"), ...body].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
  };
  const reasons = tasks.map(reasonOf);
  const blocks = [
    `# Batch ${escapeMarkdown(name)}`,
    escapeMarkdown(headline(report)),
    table([engineHeads, ...engines.map(engineCells)]),
    notes(report)
      .map((note) => `- ${escapeMarkdown(note)}`)
      .join("\n"),
    "## Tasks",
    table([[...taskHeads, "Why"], ...taskRows(tasks).map((row, index) => [...row, reasons[index] ?? ""])]),
  ];
  return `${blocks.filter(Boolean).join("\n\n")}\n`;
}

const csvColumns: Readonly<Record<string, (task: BatchTask) => string | number | boolean | undefined>> = {
  id: ({ id }) => id,
  row: ({ row }) => row,
  engine: ({ engine }) => engine,
  repeat: ({ repeat }) => repeat,
  state: ({ state }) => state,
  outcome: ({ outcome }) => outcome,
  counted: isFinished,
  // An empty cell keeps the task out of a spreadsheet's own pass rate.
  passed: (task) => (isFinished(task) ? task.passed : undefined),
  attempts: ({ attempts }) => attempts,
  durationMs: ({ durationMs }) => durationMs,
  tokens: ({ usage }) => tokensOf(usage),
  tokensPartial: ({ usage }) => usage && Boolean(usage.partial),
  cost: ({ cost }) => cost?.amount,
  currency: ({ cost }) => cost?.currency,
  costEstimated: ({ cost }) => cost && Boolean(cost.estimated),
  costPartial: ({ cost }) => cost && Boolean(cost.partial),
  files: ({ changes }) => changes?.files,
  added: ({ changes }) => changes?.added,
  removed: ({ changes }) => changes?.removed,
  branch: ({ branch }) => branch,
  repository: ({ repository }) => repository,
  reason: reasonOf,
};

/** One record for each task. Text that a spreadsheet would run as a formula gets a `'` before it. */
export function toCsv({ tasks }: BatchReport): string {
  const records = tasks.map((task) => Object.values(csvColumns).map((cellOf) => cellOf(task)));
  return stringify([Object.keys(csvColumns), ...records], {
    escape_formulas: true,
    quoted_match: /;/,
    cast: { boolean: String, string: legible },
  });
}
