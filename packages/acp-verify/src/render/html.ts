import { htmlEscape } from "escape-goat";
import type { EngineReport } from "../report.js";
import { legible } from "./legible.js";
import { type Matrix, type MatrixNote, statusLegend, toMatrix, versionOf } from "./matrix.js";
import { pageStyle } from "./page-style.js";

/** The matrix as one page that loads nothing and runs no script. Each cell opens to its evidence. */
export function renderHtml(reports: readonly EngineReport[]): string {
  const matrix = toMatrix(reports);
  const legend = Object.entries(statusLegend).map(
    ([status, { mark, meaning }]) =>
      `<li><span class="status ${status}">${mark} ${status}</span> ${meaning}</li>`,
  );
  const notes =
    matrix.notes.length > 0 ? `<h2>What stands out</h2>\n<ul>${matrix.notes.map(note).join("\n")}</ul>` : "";
  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>What the agents can do</title>
<style>${pageStyle}</style>
</head>
<body>
<main>
<h1>What the agents can do</h1>
<p>Rollcall ran each agent against a scripted model, and judged the effect of each check. Open a cell for its evidence.</p>
<ul class="legend">${legend.join("\n")}</ul>
${matrix.columns.length > 0 ? table(matrix) : ""}
${notes}
</main>
</body>
</html>
`;
}

function table({ columns, sections }: Matrix): string {
  const heads = columns.map(
    (report) => `<th scope="col">${text(report.engine)} <small>${text(versionOf(report))}</small></th>`,
  );
  const bodies = sections.map(({ title, checks }, section) => {
    const rows = checks.map((name, row) => {
      const cells = columns.map((report, column) => cell(report, name, `cell-${section}-${row}-${column}`));
      return `<tr><th scope="row">${text(name)}</th>${cells.join("")}</tr>`;
    });
    return `<tbody><tr><th scope="rowgroup" colspan="${columns.length + 1}">${title}</th></tr>\n${rows.join("\n")}</tbody>`;
  });
  return `<table>\n<thead><tr><th scope="col">Check</th>${heads.join("")}</tr></thead>\n${bodies.join("\n")}\n</table>`;
}

function cell({ engine, checks }: EngineReport, name: string, id: string): string {
  const result = checks[name];
  if (!result) return "<td></td>";
  const { status, evidence } = result;
  const about = text(`${engine}, ${name}`);
  const look = `class="status ${status}"`;
  const label = `${statusLegend[status].mark} ${status}`;
  return `<td><button ${look} popovertarget="${id}" aria-label="${about}: ${status}">${label}</button>
<div popover id="${id}" role="dialog" aria-label="${about}"><h2>${about} <span ${look}>${label}</span></h2><p>${text(evidence)}</p>
<button popovertarget="${id}" popovertargetaction="hide">Close</button></div></td>`;
}

function note({ engine, status, checks, evidence }: MatrixNote): string {
  const where = checks.length > 0 ? ` (${text(checks.join(", "))})` : "";
  return `<li><strong>${text(engine)}</strong>, ${status}${where}: ${text(evidence)}</li>`;
}

function text(raw: string): string {
  return htmlEscape(legible(raw));
}
