import { resolve, sep } from "node:path";
import type { AgentEvent, FileDiff, PlanEntry, ToolCall } from "@rollcall/acp-client";
import { structuredPatch } from "diff";
import type { Style } from "../output/channel.js";
import { clip, hang, plural } from "../output/layout.js";
import { literal, plain, plainLine } from "../output/plain.js";

export interface Page {
  style: Style;
  columns: number;
  /** Paths inside it are shown from there. */
  cwd?: string;
}

const outputLines = 5;
const changeLines = 20;
/** Off a terminal, a line is cut at this. */
const widest = 400;

export function shortPath(path: string, { cwd = "." }: Page): string {
  const root = resolve(cwd) + sep;
  return literal(path.startsWith(root) ? path.slice(root.length) : path).replaceAll("\n", "\\n");
}

/** What a call does, on one line. */
export function toolTitle(
  { title, name, kind, command, cwd, env = {}, mcp, paths }: ToolCall,
  page: Page,
): string {
  if (command) {
    const variables = Object.keys(env).length > 0 ? ` · with ${Object.keys(env).join(", ")}` : "";
    const line = `${command.trim()}${cwd ? ` · in ${shortPath(cwd, page)}` : ""}${variables}`;
    return `$ ${literal(line)
      .replace(/\s*\n\s*/g, " ↵ ")
      .replaceAll("\t", " ")}`;
  }
  if (mcp) return plainLine(`${mcp.server || "?"}/${mcp.tool}`);
  const label = plainLine((title || name || kind).replaceAll(resolve(page.cwd ?? ".") + sep, ""));
  const unnamed = paths.map((path) => shortPath(path, page)).filter((path) => !label.includes(path));
  return unnamed.length > 0 ? `${label} · ${unnamed.join(", ")}` : label;
}

/** A call that has ended: its line, then its change or the end of its output. `denial` is why we refused it. */
export function toolLines(call: ToolCall, page: Page, shown: { denial?: string; diffs: boolean }): string[] {
  const { green, red, yellow, dim } = page.style;
  const fit = (text: string, taken: number) => clip(text, Math.min(page.columns, widest) - taken);
  const line = (mark: string, note = "") =>
    `${mark} ${fit(toolTitle(call, page), 2 + note.length)}${dim(note)}`;

  if (shown.denial !== undefined) {
    // It is not cut, since it ends with the flag to copy.
    const reason = shown.denial ? [dim(`  ${plainLine(shown.denial)}`)] : [];
    return [line(yellow("⊘"), " · denied"), ...reason];
  }
  if (call.status === "cancelled") return [line(dim("○"), " · cancelled")];
  const failed = call.status === "failed";
  const head = failed
    ? line(red("✗"), call.exitCode ? ` · exit ${call.exitCode}` : " · failed")
    : line(green("✓"));
  if (call.diffs.length > 0 && !failed) {
    const change = shown.diffs ? describeChanges(call, page, changeLines, (text) => fit(text, 2)).lines : [];
    return [head, ...change.map((text) => `  ${text}`)];
  }
  if (!failed && call.kind !== "execute") return [head];
  const output = plain(call.output ?? "").trimEnd();
  const lines = output ? output.split("\n") : [];
  const earlier =
    lines.length > outputLines ? [`… ${plural(lines.length - outputLines, "earlier line")}`] : [];
  const tail = [...earlier, ...lines.slice(-outputLines)];
  return [head, ...tail.map((text) => dim(`  │ ${fit(text.replaceAll("\t", "    "), 4)}`))];
}

/** A call's diffs, each cut at `limit` lines. */
export function describeChanges(
  { diffs }: ToolCall,
  page: Page,
  limit: number,
  fit: (text: string) => string = String,
): { lines: string[]; cut: boolean } {
  const { bold, dim } = page.style;
  let cut = false;
  const lines = diffs.flatMap((diff) => {
    const all = diffLines(diff);
    cut ||= all.length > limit;
    return [
      ...(diffs.length > 1 ? [bold(fit(shortPath(diff.path, page)))] : []),
      ...all.slice(0, limit).map((line) => paintDiffLine(line, page.style, fit)),
      ...(all.length > limit ? [dim(`… ${plural(all.length - limit, "more line")}`)] : []),
    ];
  });
  return { lines, cut };
}

/** All that is known of what the call would do. Nothing is cut, since a person approves what they see. */
export function describeCall(call: ToolCall, page: Page): string[] {
  const { name, kind, command, cwd, env = {}, mcp, paths, diffs } = call;
  const title = mcp ? `The tool ${mcp.tool} of the MCP server ${mcp.server || "(not named)"}` : call.title;
  const input = mcp ? mcp.input : call.input;
  const { bold, cyan, dim } = page.style;
  const lines = (text: string) => literal(text).split("\n");
  const heading =
    command !== undefined && title.includes(command) ? [] : lines(title || name || kind).map(bold);
  const files = new Set([...paths, ...diffs.map(({ path }) => path)].map((path) => shortPath(path, page)));
  const unexplained = command === undefined && diffs.length === 0 && input !== undefined;
  return [
    ...heading,
    ...(command === undefined ? [] : lines(`$ ${command}`).map(cyan)),
    ...(cwd === undefined ? [] : [cyan(`in ${shortPath(cwd, page)}`)]),
    ...Object.entries(env).flatMap(([variable, value]) => lines(`with ${variable}=${value}`).map(cyan)),
    ...[...files].filter((path) => !title.endsWith(` ${path}`)).map(cyan),
    ...(unexplained ? lines(JSON.stringify(input, undefined, 2)).map(dim) : []),
  ];
}

/** Comparing takes time in the square of the changes. Past this many, all is shown as replaced. */
const maxEditLength = 1000;

/** The lines of a change, each led by `+`, `-`, a space, or `@` between two hunks. */
export function diffLines({ oldText, newText, patch }: FileDiff): string[] {
  if (patch !== undefined && newText === undefined) {
    const lines = splitLines(patch);
    return lines.slice(lines.findIndex((line) => line.startsWith("@@")) + 1);
  }
  const [before, after] = [oldText ?? "", newText ?? ""];
  const hunks = structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength })?.hunks;
  if (!hunks)
    return [...splitLines(before).map((line) => `-${line}`), ...splitLines(after).map((line) => `+${line}`)];
  return hunks
    .flatMap(({ lines }, index) => (index === 0 ? lines : ["@", ...lines]))
    .filter((line) => !line.startsWith("\\"));
}

/** `fit` may shorten the line before it is coloured. */
function paintDiffLine(line: string, style: Style, fit: (text: string) => string): string {
  const sign = line.charAt(0);
  if (sign === "@") return style.dim("⋮");
  const body = (/^[-+ ]/.test(line) ? line.slice(1) : line).replace(/\r$/, "").replaceAll("\t", "    ");
  if (sign === "+") return style.green(fit(`+ ${literal(body)}`));
  return sign === "-" ? style.red(fit(`- ${literal(body)}`)) : style.dim(fit(`  ${literal(body)}`));
}

/** A patch from git, with a heading for each file, and without the data of binary ones. */
export function patchLines(patch: string, style: Style): string[] {
  // With the flag `m`, a carriage return inside a changed line would start a file too, and hide what follows.
  return patch
    .split(/(?<=^|\n)diff --git /)
    .slice(1)
    .flatMap((file) => {
      const [names = "", ...lines] = splitLines(file);
      const start = lines.findIndex((line) => /^(@@|GIT binary patch)/.test(line));
      const facts = (start === -1 ? lines : lines.slice(0, start)).filter((line) =>
        /^(new|deleted|rename from) /.test(line),
      );
      const name =
        /^a\/(.*) b\/\1$/.exec(names)?.[1] ??
        lines.find((line) => line.startsWith("rename to "))?.slice(10) ??
        names;
      const notes = facts.map((fact) => ` · ${fact.replace(/ file mode \d+$/, "")}`).join("");
      const heading = style.bold(literal(name)) + style.dim(literal(notes));
      if (start === -1) return [heading];
      if (!lines[start]?.startsWith("@@")) return [heading, style.dim("  binary")];
      const body = lines.slice(start + 1).filter((line) => !line.startsWith("\\"));
      return [heading, ...body.map((line) => paintDiffLine(line, style, String))];
    });
}

function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}

/** The lines for an event that is neither a message nor a tool call. Most have none. */
export function asideLines(event: AgentEvent, page: Page): string[] {
  const { dim, yellow, red } = page.style;
  const note = (text: string) => hang("· ", text, page.columns).map(dim);
  switch (event.type) {
    case "notice": {
      const text = plain(event.text).trim();
      if (event.level !== "error" && event.level !== "warning") return note(text);
      return hang(`${(event.level === "error" ? red : yellow)("!")} `, text, page.columns);
    }
    case "plan":
      if (event.entries.length === 0) return event.markdown ? note(plain(event.markdown).trim()) : [];
      return event.entries.flatMap((entry) => planLines(entry, page));
    case "question": {
      if (event.answers) return [];
      const { kind, questions } = event.request;
      const subject = kind === "plan" ? "a plan" : `a question: ${plainLine(questions[0]?.text ?? "")}`;
      return hang(`${yellow("?")} `, `Declined ${subject}`, page.columns);
    }
    case "media":
      return event.of === "user"
        ? []
        : note(`Not shown: ${plainLine(event.uri ?? event.mimeType ?? "media")}`);
    case "revision":
      return event.of === "text" ? note("The agent rewrote its message.") : [];
    default:
      return [];
  }
}

function planLines({ content, status }: PlanEntry, { style, columns }: Page): string[] {
  const text = plainLine(content);
  if (status === "completed") return hang("[x] ", text, columns).map(style.dim);
  return hang(status === "in_progress" ? `${style.cyan("[>]")} ` : "[ ] ", text, columns);
}
