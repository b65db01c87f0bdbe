import { resolve, sep } from "node:path";
import type { ToolCall } from "@rollcall/acp-client";
import type { Style } from "../output/channel.js";
import { clip, plural } from "../output/layout.js";
import { literal, plain, plainLine } from "../output/plain.js";
import { diffLines, paintDiffLine } from "./diff.js";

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
