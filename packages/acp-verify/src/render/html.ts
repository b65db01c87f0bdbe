import { htmlPage, legible } from "@rollcall/helpers";
import { htmlEscape } from "escape-goat";
import packageJson from "../../package.json" with { type: "json" };
import { checks as allChecks } from "../checks/all.js";
import type { CheckStatus, EngineReport } from "../report.js";
import { countOf, type Matrix, type MatrixNote, statusLegend, toMatrix, versionOf } from "./matrix.js";

const pageStyle: string = `
.warning { padding: 0.5rem 0.75rem; border-left: 4px solid var(--doubt); color: var(--doubt); font-weight: bold; }
.findings { padding-left: 1.1rem; }
.totals td { text-align: center; }
.totals th[scope="col"] { min-width: 0; padding-inline: 0.6rem; overflow-wrap: normal; }
.legend { display: flex; flex-wrap: wrap; gap: 0 1.5rem; padding: 0; list-style: none; color: var(--faint); }
th:first-child { text-align: left; padding-right: 1rem; }
th[scope="col"] { position: sticky; top: 0; z-index: 1; padding-block: 0.5rem; min-width: 5.5rem; max-width: 14rem; overflow-wrap: anywhere; }
th[scope="col"]:first-child { left: 0; z-index: 2; }
th[scope="row"] { position: sticky; left: 0; font: 14px ui-monospace, monospace; }
th[scope="row"] small { min-width: min(18rem, 36vw); max-width: 32rem; font: 12px/1.3 system-ui, sans-serif; }
th[scope="rowgroup"] { padding-top: 1.25rem; }
button { font: inherit; cursor: pointer; }
button:focus-visible { outline: 2px solid var(--ink); outline-offset: 1px; }
button.status { width: 100%; }
button.status:hover { text-decoration: underline; }
.status { display: inline-block; padding: 0.1rem 0.4rem; border: 1px solid transparent; border-radius: 4px; background: none; font-size: 13px; font-weight: normal; white-space: nowrap; }
.verified { color: var(--good); background: var(--good-wash); }
.unadvertised { color: var(--extra); background: var(--extra-wash); border-color: currentColor; }
.broken { color: var(--page); background: var(--bad); font-weight: bold; }
.absent { color: var(--faint); }
.untested { color: var(--doubt); border: 1px dashed currentColor; }
[popover] { box-sizing: border-box; width: min(36rem, 92vw); max-height: 80vh; padding: 0.25rem 1.25rem 1.25rem; border: 1px solid var(--faint); border-radius: 8px; background: var(--page); color: var(--ink); }
[popover]::backdrop { background: rgb(0 0 0 / 0.45); }
@media print { .broken { color: var(--bad); background: none; border-color: currentColor; } }
`;

const statuses = Object.keys(statusLegend) as CheckStatus[];
const worstFirst: readonly MatrixNote["status"][] = ["unreachable", "broken", "untested", "unadvertised"];

/**
 * The findings, the totals and the matrix as one page that loads nothing and runs no script. Each cell opens to its
 * evidence. `date` is when the checks ran, by default now.
 */
export function renderHtml(
  reports: readonly EngineReport[],
  { date = new Date() }: { date?: Date } = {},
): string {
  const matrix = toMatrix(reports);
  const legend = Object.entries(statusLegend).map(
    ([status, { mark, meaning }]) =>
      `<li><span class="status ${status}">${mark} ${status}</span> ${meaning}</li>`,
  );
  const warnings = matrix.warnings.map((warning) => `<p class="warning">${text(warning)}</p>`);
  const when = `<time datetime="${date.toISOString()}">${date.toISOString().slice(0, 16).replace("T", " ")} UTC</time>`;
  const tables = `<h2>Totals</h2>
${totals(matrix)}
<h2>Checks</h2>
<p>Open a cell for its evidence.</p>
<ul class="legend">${legend.join("\n")}</ul>
${table(matrix)}`;
  const body = `<p>On ${when}, Rollcall ${packageJson.version} ran each agent against a scripted model, and judged the effect of each check.</p>
${warnings.join("\n")}
<h2>Findings</h2>
${findings(matrix)}
${matrix.columns.length > 0 ? tables : ""}`;
  return htmlPage({ title: "What the agents can do", style: pageStyle, body });
}

function findings({ notes }: Matrix): string {
  if (notes.length === 0) return "<p>Nothing is broken or untested.</p>";
  const sorted = worstFirst.flatMap((status) => notes.filter((one) => one.status === status));
  return `<ul class="findings">${sorted.map(note).join("\n")}</ul>`;
}

function totals({ columns }: Matrix): string {
  const heads = ["Agent", "Version", "ACP", ...statuses].map((head) => `<th scope="col">${head}</th>`);
  const rows = columns.map((report) => {
    const { engine, version = "?", protocolVersion = 1 } = report;
    const counts = statuses.map((status) => {
      const count = countOf(report, status);
      return count > 0 ? `<span class="status ${status}">${count}</span>` : "0";
    });
    const cells = [text(version), `v${protocolVersion}`, ...counts].map((one) => `<td>${one}</td>`);
    return `<tr><th scope="row">${text(engine)}</th>${cells.join("")}</tr>`;
  });
  return `<table class="totals">\n<thead><tr>${heads.join("")}</tr></thead>\n<tbody>${rows.join("\n")}</tbody>\n</table>`;
}

function table({ columns, sections }: Matrix): string {
  const heads = columns.map(
    (report) => `<th scope="col">${text(report.engine)} <small>${text(versionOf(report))}</small></th>`,
  );
  const bodies = sections.map(({ title, checks }, section) => {
    const rows = checks.map((name, row) => {
      const cells = columns.map((report, column) => cell(report, name, `cell-${section}-${row}-${column}`));
      const about = text(allChecks[name]?.about ?? "");
      return `<tr><th scope="row">${text(name)} <small>${about}</small></th>${cells.join("")}</tr>`;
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
  const look = status === "unreachable" ? "broken" : status;
  return `<li><strong>${text(engine)}</strong>, <span class="status ${look}">${status}</span>${where}: ${text(evidence)}</li>`;
}

function text(raw: string): string {
  return htmlEscape(legible(raw));
}
