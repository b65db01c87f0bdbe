// The report as one page. It runs no script: a task opens because the address names it, so it can also be linked to.
import { htmlPage, type Mask } from "@rollcall/helpers";
import { pMapIterable } from "p-map";
import { groupBy } from "../plan.js";
import type { BatchStore, BatchTask } from "../types.js";
import { chart, text } from "./chart.js";
import { pageStyle } from "./page-style.js";
import type { BatchReport, EngineSummary } from "./summary.js";
import { detailsHtml, readDetails } from "./task-details.js";
import { engineCells, engineHeads, figuresOf, headline, marks, notes, statusOf, verdictOf } from "./words.js";

const mostTasks = 10_000;
/** In characters. The tasks share the page's room, and what one does not use goes to those after it. */
const room = { page: 16_000_000, task: 400_000, least: 800 };

export async function toPage(report: BatchReport, store: BatchStore, mask: Mask): Promise<string> {
  const { name, startedAt, engines } = report;
  const order = new Map(engines.map(({ engine }, index) => [engine, index]));
  const place = ({ engine }: BatchTask) => order.get(engine) ?? 0;
  const tasks = [...groupBy(report.tasks, ({ row }) => row).values()]
    .flatMap((row) => row.toSorted((a, b) => place(a) - place(b)))
    .slice(0, mostTasks);
  const limited =
    tasks.length < report.tasks.length
      ? `<p class="warning">The grid has the first ${mostTasks} tasks. The figures cover all, and the other formats list them.</p>`
      : "";
  const hasRepeats = tasks.some(({ repeat }) => repeat > 1);
  // The hidden panels come first: a browser lays a large grid out again and again while more is still to be read.
  const panels = await taskPanels(tasks, store, mask, hasRepeats);
  const taskPart = `${panels.join("\n")}
<h2>Tasks</h2>
<p class="facts">Open a task for its patch and its check. ${marks.passed} passed, ${marks.failed} failed, ${marks.uncounted} not counted.</p>
${limited}${grid(tasks, engines, hasRepeats)}`;
  const body = [
    `<p>${text(headline(report))} <span class="facts">Last started on ${text(startedAt.slice(0, 16).replace("T", " "))} UTC.</span></p>`,
    `<h2>Engines</h2>\n${engineTable(engines)}`,
    `<ul class="facts">${notes(report)
      .map((note) => `<li>${text(note)}</li>`)
      .join("")}</ul>`,
    // With one engine there is nothing to choose, and the patches are what the reader came for.
    ...(engines.length > 1 ? [chart(engines), taskPart] : [taskPart, chart(engines)]),
  ];
  return htmlPage({ title: `Batch ${text(name)}`, style: pageStyle, body: body.join("\n") });
}

function engineTable(engines: readonly EngineSummary[]): string {
  const rows = engines.map((summary) => {
    const [engine = "", ...figures] = engineCells(summary).map(text);
    const { passRate = 0, interval } = summary;
    const share = (value: number) => `${(value * 100).toFixed(1)}%`;
    const bar = interval
      ? `<span class="bar" style="--low:${share(interval.low)};--rate:${share(passRate)};--high:${share(interval.high)}"></span>`
      : "";
    const cells = figures.map(
      (figure, index) =>
        `<td data-head="${engineHeads[index + 1]}">${figure || "–"}${index === 2 ? bar : ""}</td>`,
    );
    return `<tr><th scope="row">${engine}</th>${cells.join("")}</tr>`;
  });
  return table("engines", engineHeads, rows);
}

function table(name: string, heads: readonly string[], rows: readonly string[]): string {
  const head = heads.map((each) => `<th scope="col">${text(each)}</th>`).join("");
  return `<table class="${name}"><thead><tr>${head}</tr></thead>\n<tbody>${rows.join("\n")}</tbody></table>`;
}

function grid(tasks: readonly BatchTask[], engines: readonly EngineSummary[], hasRepeats: boolean): string {
  const link = (task: BatchTask) => {
    const [id, verdict, status] = [text(task.id), verdictOf(task), text(statusOf(task))];
    const label = hasRepeats
      ? `aria-label="${status}" title="${status}">${marks[verdict]}`
      : `>${marks[verdict]} ${status}`;
    const changes = hasRepeats ? "" : figuresOf(task).changes;
    return `<a class="${verdict}" id="cell-${id}" href="#task-${id}" ${label}</a>${changes && `<small>${changes}</small>`}`;
  };
  const rows = [...groupBy(tasks, ({ row }) => row)].map(([row, own]) => {
    const byEngine = groupBy(own, ({ engine }) => engine);
    const cells = engines.map(({ engine }) => `<td>${byEngine.get(engine)?.map(link).join(" ") ?? ""}</td>`);
    return `<tr><th scope="row">${text(row)}</th>${cells.join("")}</tr>`;
  });
  const heads = ["Row", ...engines.map(({ engine }) => engine)];
  return `<div class="${engines.length > 3 ? "wide" : "narrow"}">${table("grid", heads, rows)}</div>`;
}

async function taskPanels(
  tasks: readonly BatchTask[],
  store: BatchStore,
  mask: Mask,
  hasRepeats: boolean,
): Promise<string[]> {
  const panels: string[] = [];
  let left = room.page;
  const read = async (task: BatchTask) => ({ task, details: await readDetails(store, task) });
  for await (const { task, details } of pMapIterable(tasks, read, { concurrency: 8 })) {
    const index = panels.length;
    const share = Math.max(Math.min(left / (tasks.length - index), room.task), room.least);
    const content = detailsHtml(task, details, share, mask);
    left -= content.length;
    const { id, row, engine, repeat } = task;
    const title = text([row, engine, ...(hasRepeats ? [`run ${repeat}`] : [])].join(" · "));
    const step = (label: string, other: BatchTask | undefined) =>
      other ? `<a href="#task-${text(other.id)}">${label}</a>` : `<span>${label}</span>`;
    const links = `${step("Previous", tasks[index - 1])}${step("Next", tasks[index + 1])}<a href="#cell-${text(id)}">Close</a>`;
    const verdict = verdictOf(task);
    const status = `<span class="${verdict}">${marks[verdict]} ${text(statusOf(task))}</span>`;
    panels.push(
      `<section id="task-${text(id)}" tabindex="-1"><header><h3>${title} ${status}</h3><nav>${links}</nav></header>${content}</section>`,
    );
  }
  return panels;
}
