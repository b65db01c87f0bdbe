import { escapeMarkdown } from "@rollcall/helpers";
import type { EngineReport } from "../report.js";
import { type Matrix, type MatrixNote, statusLegend, toMatrix, versionOf } from "./matrix.js";

/** The matrix as GitHub-flavoured Markdown: a table, its legend, and the evidence for what stands out. */
export function renderMarkdown(reports: readonly EngineReport[]): string {
  const matrix = toMatrix(reports);
  const legend = Object.entries(statusLegend).map(([status, { mark }]) => `\`${mark}\` ${status}`);
  const blocks = matrix.columns.length > 0 ? [table(matrix), legend.join(", ")] : [];
  if (matrix.notes.length > 0) blocks.push(matrix.notes.map(note).join("\n"));
  blocks.unshift(...matrix.warnings.map((warning) => `> **Warning:** ${escapeMarkdown(warning)}`));
  return `${blocks.join("\n\n")}\n`;
}

function table({ columns, sections }: Matrix): string {
  const marks = (name: string) =>
    columns.map(({ checks }) => (checks[name] ? statusLegend[checks[name].status].mark : ""));
  const heading = (title: string) =>
    sections.length > 1 ? [[`**${title}**`, ...columns.map(() => "")]] : [];
  const rows = [
    ["", ...columns.map(({ engine }) => escapeMarkdown(engine))],
    ["---", ...columns.map(() => ":-:")],
    ["Version", ...columns.map((report) => escapeMarkdown(versionOf(report)))],
    ...sections.flatMap(({ title, checks }) => [
      ...heading(title),
      ...checks.map((name) => [escapeMarkdown(name), ...marks(name)]),
    ]),
  ];
  return rows.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}

function note({ engine, status, checks, evidence }: MatrixNote): string {
  const where = checks.length > 0 ? ` (${escapeMarkdown(checks.join(", "))})` : "";
  return `- **${escapeMarkdown(engine)}**, ${status}${where}: ${escapeMarkdown(evidence)}`;
}
