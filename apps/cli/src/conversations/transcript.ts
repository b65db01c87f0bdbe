import type { StoredConversation, StoredEntry, StoredTurn } from "@rollcall/acp-runtime";
import { wrapAnsi } from "fast-wrap-ansi";
import { plural } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import { asideLines } from "../render/asides.js";
import { describeCost } from "../render/summary.js";
import { type Page, toolLines } from "../render/tool.js";
import { engineOf } from "./table.js";

/** A conversation for people. Only our own lines start at the margin, so no stored text can pass for a prompt. */
export function transcriptLines(conversation: StoredConversation, page: Page): string[] {
  const { name, cwd, forkedFrom, turns, cost } = conversation;
  const facts = [
    engineOf(conversation),
    cwd,
    plural(turns.length, "turn"),
    cost && describeCost(cost),
    forkedFrom !== name && forkedFrom && `forked from ${forkedFrom}`,
  ];
  const heading =
    page.style.bold(name) + page.style.dim(` · ${plainLine(facts.filter(Boolean).join(" · "))}`);
  return [heading, ...turns.flatMap((turn) => ["", ...turnLines(turn, page)])];
}

export function turnLines(turn: StoredTurn, page: Page): string[] {
  const { bold, cyan, dim, yellow } = page.style;
  const inner = { ...page, columns: page.columns - 2 };
  const prompt = [
    ...wrap(turn.prompt, inner).map(bold),
    ...turn.attachments.map((name) => dim(`+ ${plainLine(name)}`)),
  ];
  const deniedIds = new Set(turn.denied?.map(({ id }) => id));
  const blocks = turn.entries.flatMap((entry, index) => {
    const joinsLast = entry.type === "tool" && turn.entries[index - 1]?.type === "tool";
    return [...(joinsLast ? [] : [""]), ...entryLines(entry, deniedIds, inner)];
  });
  const failure = turn.error ? wrap(turn.error.message, inner).map(yellow) : [];
  const ending = dim(
    plainLine(
      [
        outcomeOf(turn),
        turn.engine,
        ...(turn.cost ? [describeCost(turn.cost)] : []),
        localTime(turn.startedAt),
      ].join(" · "),
    ),
  );
  return [
    ...prompt.map((line) => `${cyan("›")} ${line}`),
    ...[...blocks, "", ...failure, ending].map((line) => line && `  ${line}`),
  ];
}

export function outcomeOf({ outcome, state }: StoredTurn): string {
  return state === undefined ? outcome : `${outcome} (${state})`;
}

function entryLines(entry: StoredEntry, deniedIds: ReadonlySet<string>, page: Page): string[] {
  switch (entry.type) {
    case "text":
      return wrap(entry.text, page);
    case "thought":
      return wrap(entry.text, page).map(page.style.dim);
    case "tool":
      return toolLines(entry.call, page, {
        diffs: true,
        denial: deniedIds.has(entry.call.id) ? "" : undefined,
      });
    case "question":
      return wrap(`? ${entry.text}\n  ${entry.answers?.join(", ") ?? "Declined"}`, page);
    default:
      if (entry.type === "notice" && entry.level === "steer")
        return wrap(`+ ${entry.text}`, page).map(page.style.bold);
      return asideLines(entry, page);
  }
}

function wrap(text: string, { columns }: Page): string[] {
  const safe = plain(text).replace(/^\n+/, "").trimEnd();
  if (!Number.isFinite(columns)) return safe.split("\n");
  return wrapAnsi(safe.replaceAll("\t", "    "), Math.max(columns, 10), { hard: true, trim: false }).split(
    "\n",
  );
}

function localTime(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}
