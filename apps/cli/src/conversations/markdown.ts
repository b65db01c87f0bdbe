import type { ToolCall } from "@rollcall/acp-client";
import type { StoredConversation, StoredEntry, StoredTurn } from "@rollcall/acp-runtime";
import { plain, plainLine } from "../output/plain.js";
import { diffLines } from "../render/diff.js";
import { engineOf } from "./table.js";
import { outcomeOf } from "./transcript.js";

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
