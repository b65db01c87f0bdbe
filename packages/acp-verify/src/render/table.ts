import { legible } from "@rollcall/helpers";
import measure from "fast-string-truncated-width";
import { wrapAnsi } from "fast-wrap-ansi";
import type { CheckStatus, EngineReport } from "../report.js";
import { type Matrix, type MatrixNote, statusLegend, toMatrix, versionOf } from "./matrix.js";

export interface TableOptions {
  /** The terminal's width. Engines that do not fit go into a further table. Default: 80. */
  columns?: number;
  /** Colours a status's mark or name. The table reads the same without. */
  paint?: (text: string, status: CheckStatus) => string;
}

const widestLabel = 24;

/** The matrix for a terminal: a table, its legend, and the evidence for what stands out. */
export function renderTable(reports: readonly EngineReport[], options: TableOptions = {}): string {
  const { columns = 80, paint = (text) => text } = options;
  const matrix = toMatrix(reports);
  const legend = Object.entries(statusLegend).map(
    ([status, { mark }]) => `${paint(mark, status as CheckStatus)} ${status}`,
  );
  const blocks =
    matrix.columns.length > 0
      ? [...tables(matrix, columns, paint), wrapAnsi(legend.join("  "), columns)]
      : [];
  if (matrix.notes.length > 0) blocks.push(matrix.notes.map((one) => note(one, columns, paint)).join("\n"));
  const warn = (text: string) => `${paint("Warning:", "untested")} ${legible(text)}`;
  blocks.unshift(...matrix.warnings.map((text) => wrapAnsi(warn(text), columns, { hard: true })));
  return `${blocks.join("\n\n")}\n`;
}

type Paint = NonNullable<TableOptions["paint"]>;

/** The table is built as strips of equal height: one of names, and one for each engine. */
function tables({ columns: reports, sections }: Matrix, columns: number, paint: Paint): string[] {
  const rows = sections.flatMap(({ title, checks }) => [{ title }, ...checks.map((name) => ({ name }))]);
  const names = even(["", "", ...rows.map((row) => ("name" in row ? ` ${label(row.name)}` : row.title))], 0);
  const strips = reports.map((report) => {
    const marks = rows.map((row) => {
      const status = "name" in row ? report.checks[row.name]?.status : undefined;
      return status ? paint(statusLegend[status].mark, status) : "";
    });
    return even([label(report.engine), label(versionOf(report)), ...marks], 0.5);
  });

  const widthOf = (band: string[][], gap: string) => measure(band.map((strip) => strip[0]).join(gap)).width;
  const gap = widthOf([names, ...strips], "  ") <= columns ? "  " : " ";
  const bands: string[][][] = [];
  for (const strip of strips) {
    const band = bands.at(-1);
    if (band && widthOf([...band, strip], gap) <= columns) band.push(strip);
    else bands.push([names, strip]);
  }
  return bands.map((band) =>
    names
      .map((_, row) =>
        band
          .map((strip) => strip[row])
          .join(gap)
          .trimEnd(),
      )
      .join("\n"),
  );
}

/** Pads cells to one width, with this share of the padding on the left. */
function even(cells: readonly string[], share: number): string[] {
  const widest = Math.max(...cells.map((cell) => measure(cell).width));
  return cells.map((cell) => {
    const spare = widest - measure(cell).width;
    const left = Math.floor(spare * share);
    return " ".repeat(left) + cell + " ".repeat(spare - left);
  });
}

function label(raw: string): string {
  const text = legible(raw);
  const { index, truncated } = measure(text, { limit: widestLabel, ellipsis: "…" });
  return truncated ? `${text.slice(0, index)}…` : text;
}

function note({ engine, status, checks, evidence }: MatrixNote, columns: number, paint: Paint): string {
  const like = status === "unreachable" ? "broken" : status;
  const where = checks.length > 0 ? ` (${checks.join(", ")})` : "";
  const text = wrapAnsi(legible(`${engine}, ${status}${where}: ${evidence}`), Math.max(columns - 2, 10), {
    hard: true,
  });
  return `${paint(statusLegend[like].mark, like)} ${text.replaceAll("\n", "\n  ")}`;
}
