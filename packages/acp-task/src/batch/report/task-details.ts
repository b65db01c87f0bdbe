// What the page shows of one task: its verdict, its check, its answer and its patch.
import { stripVTControlCharacters } from "node:util";
import { type Mask, messageOf, plural, spellOutCodes } from "@rollcall/helpers";
import { htmlEscape } from "escape-goat";
import type { CheckResult, TaskResult } from "../../types.js";
import type { BatchStore, BatchTask } from "../types.js";
import { text } from "./chart.js";
import { figuresOf, reasonOf } from "./words.js";

export interface Details {
  result?: Pick<TaskResult, "check" | "finalText">;
  patch?: string;
  /** Why the others are missing. */
  problem?: string;
}

const mostPatchBytes = 32 * 2 ** 20;
const mostPaths = 20;

/** One task that cannot be read must not cost the page. */
export async function readDetails(store: BatchStore, { id, outcome, changes }: BatchTask): Promise<Details> {
  const details: Details = {};
  try {
    if (outcome !== undefined) details.result = await store.result(id);
    if (changes?.files) details.patch = (await store.diff(id)).toString("utf8", 0, mostPatchBytes);
    return details;
  } catch (error) {
    return { ...details, problem: messageOf(error) };
  }
}

/** `room` is about how many characters of the check, the answer and the patch it may show together. */
export function detailsHtml(
  task: BatchTask,
  { result, patch, problem }: Details,
  room: number,
  mask: Mask,
): string {
  const { id, attempts, branch, repository } = task;
  const { changes, time, tokens, cost } = figuresOf(task);
  const facts = [
    changes,
    time,
    tokens && `${tokens} tokens`,
    cost,
    attempts > 0 && plural(attempts, "attempt"),
    branch && `branch ${branch}`,
    repository,
    `task ${id}`,
  ];
  const reason = reasonOf(task);
  const answer = result?.finalText?.trim();
  const parts = [
    `<p class="facts">${text(facts.filter(Boolean).join(" · "))}</p>`,
    reason && `<p>${text(reason)}</p>`,
    problem && `<p class="warning">Not all of this task can be read: ${text(mask(problem))}</p>`,
    result?.check && checkHtml(result.check, room / 4, mask),
    answer && `<details><summary>What the agent says</summary>${prose(mask(answer), room / 8)}</details>`,
    patch && patchHtml(mask(patch), (room * 5) / 8, id),
  ];
  return parts.filter(Boolean).join("");
}

function checkHtml(
  { command, passed, output, altered = [], guarded }: CheckResult,
  room: number,
  mask: Mask,
): string {
  const more = altered.length > mostPaths ? ` and ${altered.length - mostPaths} more` : "";
  const warnings = [
    altered.length > 0 &&
      `The agent changed files of the check. Review them first: ${altered.slice(0, mostPaths).join(", ")}${more}`,
    guarded === false && "Changes to the check's own files could not be seen.",
  ].flatMap((warning) => (warning ? `<p class="warning">${text(mask(warning))}</p>` : []));
  const summary = `The check ${passed ? "passed" : "did not pass"}: <code>${text(mask(command).slice(0, 500))}</code>`;
  return `${warnings.join("")}<details${passed ? "" : " open"}><summary>${summary}</summary>${prose(mask(output), room)}</details>`;
}

/** Keeps the end, where a check gives its verdict. */
function prose(whole: string, room: number): string {
  const clean = stripVTControlCharacters(whole).replace(/\r\n?/g, "\n").trimEnd();
  const cut = clean.length - Math.ceil(room);
  const note = cut > 0 ? `<i>… ${plural(cut, "earlier character")}</i>\n` : "";
  return `<pre class="prose">${note}${code(clean.slice(Math.max(cut, 0))) || "<i>No output</i>"}</pre>`;
}

function code(raw: string): string {
  return htmlEscape(spellOutCodes(raw));
}

/** Every file gets an equal share, and what a small one leaves goes to the larger. So a lockfile hides no source. */
function patchHtml(patch: string, room: number, id: string): string {
  const all = patch.split(/(?<=^|\n)diff --git /).filter(Boolean);
  const files = all.slice(0, Math.max(room / 200, 3)).map((file) => ({ ...readFile(file), shown: 0 }));
  let left = room;
  for (const [index, file] of files.toSorted((a, b) => a.body.length - b.body.length).entries()) {
    file.shown = Math.min(file.body.length, Math.floor(left / (files.length - index)));
    left -= file.shown;
  }
  const blocks = files.map(({ heading, body, shown }) => {
    const start = shown < body.length ? body.slice(0, body.lastIndexOf("\n", shown) + 1 || shown) : body;
    const cut =
      start === body
        ? ""
        : `<i>… ${plural(body.slice(start.length).trimEnd().split("\n").length, "more line")}</i>`;
    return `<h4>${code(heading)}</h4>${body && `<pre class="patch">${coloured(start)}${cut}</pre>`}`;
  });
  const others =
    all.length > files.length ? ` ${plural(all.length - files.length, "more file")} changed.` : "";
  const isCut =
    others || patch.length >= mostPatchBytes || files.some(({ body, shown }) => shown < body.length);
  const warning = `<p class="warning">This is not the whole patch.${others} To see it: <code>rollcall tasks diff ${text(id)}</code></p>`;
  return `${isCut ? warning : ""}${blocks.join("")}`;
}

function readFile(file: string): { heading: string; body: string } {
  const start = file.search(/\n(?:@@|GIT binary patch)|$/);
  const [names = "", ...headers] = file.slice(0, start).split("\n");
  const isBinary =
    file.startsWith("\nGIT binary patch", start) || headers.some((line) => line.startsWith("Binary"));
  const name =
    /^a\/(.*) b\/\1$/.exec(names)?.[1] ??
    headers.find((line) => line.startsWith("rename to "))?.slice(10) ??
    names;
  const facts = headers
    .filter((line) => /^(new|deleted|rename from) /.test(line))
    .map((line) => line.replace(" mode 100644", ""));
  const heading = [name, ...facts, ...(isBinary ? ["binary"] : [])].join(" · ");
  return { heading, body: isBinary ? "" : file.slice(start + 1).replaceAll("\r\n", "\n") };
}

const tags: Readonly<Record<string, string>> = { "+": "ins", "-": "del", "@": "i" };

/** Lines of one kind share an element, which keeps a large page light. */
function coloured(body: string): string {
  const runs: { tag: string | undefined; lines: string }[] = [];
  for (const line of body.split(/(?<=\n)/)) {
    const [tag, last] = [tags[line.charAt(0)], runs.at(-1)];
    if (last && last.tag === tag) last.lines += line;
    else runs.push({ tag, lines: line });
  }
  return runs.map(({ tag, lines }) => (tag ? `<${tag}>${code(lines)}</${tag}>` : code(lines))).join("");
}
