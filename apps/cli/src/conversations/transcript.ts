import type { ToolCall } from "@rollcall/acp-client";
import type { StoredConversation, StoredEntry, StoredTurn } from "@rollcall/acp-runtime";
import { plural, wrapAsIs } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import { describeCost } from "../render/summary.js";
import { asideLines, diffLines, type Page, toolLines } from "../render/tool.js";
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

function outcomeOf({ outcome, state }: StoredTurn): string {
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
  return wrapAsIs(plain(text).replace(/^\n+/, "").trimEnd(), columns);
}

function localTime(time: string): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
}

/** All stored text goes into code, so none of it becomes a heading, a link, an image or HTML. */
export function toMarkdown(conversation: StoredConversation): string {
  const { name, cwd, createdAt, forkedFrom, turns } = conversation;
  const facts = {
    Engine: engineOf(conversation),
    Folder: cwd,
    Created: createdAt,
    "Forked from": forkedFrom === name ? undefined : forkedFrom,
  };
  const list = Object.entries(facts).flatMap(([label, value]) => (value ? `- ${label}: ${span(value)}` : []));
  return `${[`# Conversation ${span(name)}`, list.join("\n"), ...turns.flatMap(turnBlocks)].join("\n\n")}\n`;
}

function turnBlocks(turn: StoredTurn, index: number): string[] {
  const deniedIds = new Set(turn.denied?.map(({ id }) => id));
  return [
    `## Turn ${index + 1}`,
    [turn.startedAt, turn.engine, outcomeOf(turn)].map(span).join(" · "),
    "**Prompt**",
    fence(turn.prompt),
    ...turn.attachments.map((name) => `Attached: ${span(name)}`),
    ...turn.entries.flatMap((entry) => entryBlocks(entry, deniedIds)),
    ...(turn.error ? [`**Error** ${span(turn.error.code)}`, fence(turn.error.message)] : []),
  ];
}

function entryBlocks(entry: StoredEntry, deniedIds: ReadonlySet<string>): string[] {
  switch (entry.type) {
    case "text":
      return ["**Answer**", fence(entry.text)];
    case "thought":
      return ["**Thought**", fence(entry.text)];
    case "tool":
      return toolBlocks(entry.call, deniedIds.has(entry.call.id) ? "denied" : entry.call.status);
    case "plan": {
      const steps = entry.entries.map(
        ({ content, status }) => `[${status === "completed" ? "x" : " "}] ${content}`,
      );
      return ["**Plan**", fence(entry.markdown ?? steps.join("\n"))];
    }
    case "question":
      return [
        "**Question**",
        fence(entry.text),
        entry.answers ? fence(entry.answers.join("\n")) : "Declined.",
      ];
    case "notice":
      return [
        entry.level === "steer" ? "**Added by the user**" : `**Notice** ${span(entry.level)}`,
        fence(entry.text),
      ];
  }
}

function toolBlocks(
  { title, kind, command, input, diffs, output, exitCode }: ToolCall,
  status: string,
): string[] {
  const json =
    input === undefined || diffs.length > 0 ? [] : [fence(JSON.stringify(input, undefined, 2), "json")];
  return [
    `**Tool** ${span(title || kind)} · ${span(exitCode ? `${status}, exit ${exitCode}` : status)}`,
    ...(command === undefined ? json : [fence(command, "sh")]),
    ...diffs.flatMap((diff) => [span(diff.path), fence(diffLines(diff).join("\n"), "diff")]),
    ...(output ? [fence(output)] : []),
  ];
}

export function fence(text: string, language = "text"): string {
  const body = plain(text).trimEnd();
  const ticks = ticksAround(body, 3);
  return `${ticks}${language}\n${body}\n${ticks}`;
}

export function span(text: string): string {
  const body = plainLine(text) || " ";
  const ticks = ticksAround(body, 1);
  // Three ticks at the start of a line open a fence only if no tick follows, and here some do.
  return ticks.length > 1 ? `${ticks} ${body} ${ticks}` : `\`${body}\``;
}

function ticksAround(text: string, least: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  return "`".repeat(Math.max(least, longest + 1));
}
