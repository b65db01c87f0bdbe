import type { AgentEvent } from "@rollcall/acp-client";
import { stderr, stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { plain } from "../output/plain.js";
import { tellingLines } from "../output/stderr-tail.js";
import { describeError, Interruption, type WithPartial } from "./errors.js";

const stderrLines = 12;

/** Prints a failure for people, never with a stack trace; with `json`, also as the last line of stdout. */
export function reportError(error: unknown, options: { json?: boolean } = {}): void {
  const details = describeError(error);
  if (options.json) {
    const result = (error as WithPartial | undefined)?.partial;
    stdout.write(jsonLine({ type: "error", ...details, result }));
  }
  if (error instanceof Interruption && error.signal === "SIGPIPE") return;

  const { message, hint, stderr: tail } = details;
  printHeaded("error:", stderr.style.red, message);
  if (hint) stderr.write(`  ${paragraph(hint)}\n`);
  const log = tail && !message.includes(tail.trim()) ? tellingLines(tail).slice(-stderrLines) : [];
  if (log.length > 0) stderr.write(`${stderr.style.dim("  The end of its log:")}\n`);
  for (const line of log) stderr.write(`${stderr.style.dim(`  │ ${line}`)}\n`);
}

/** Prints a problem that the command can go on after. */
export function warn(message: string, hint?: string): void {
  printHeaded("warning:", stderr.style.yellow, hint ? `${message}\n${hint}` : message);
}

/** For a command that shows no turn: prints an event if it is a warning. */
export function warnOfNotice(event: AgentEvent): void {
  if (event.type === "notice" && event.level !== "info") warn(event.text);
}

function printHeaded(heading: string, paint: (text: string) => string, text: string) {
  stderr.write(`${paint(heading)}${paragraph(`${heading} ${text}`).slice(heading.length)}\n`);
}

/** Breaks by characters, which is near enough here, and spares every run the tables that measure cells. */
function paragraph(text: string): string {
  const room = Math.max(stderr.columns - 2, 20);
  const long = Number.isFinite(room) ? new RegExp(`(?=.{${room + 1}})(.{1,${room}}) `, "g") : undefined;
  const safe = plain(text).trim();
  return (long ? safe.replace(long, "$1\n") : safe).replaceAll("\n", "\n  ");
}
