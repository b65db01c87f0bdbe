// How a command fails: its errors, its exit code, and what it prints.

import { constants } from "node:os";
import { type AgentEvent, RollcallError, type TurnResult } from "@rollcall/acp-client";
import { jsonLine, stderr, stdout } from "../output/channel.js";
import { plain, tellingLines } from "../output/plain.js";

/** We were told to stop, by a signal or by the reader of our output leaving. */
export class Interruption extends RollcallError {
  readonly signal: NodeJS.Signals;

  constructor(signal: NodeJS.Signals) {
    super("interrupted", signal === "SIGINT" ? "Interrupted" : `Interrupted by ${signal}`);
    this.signal = signal;
  }
}

/** A failure, with as much of the turn as there was. */
type WithPartial = Error & { partial?: TurnResult };

export function usageError(message: string, hint?: string): RollcallError {
  return new RollcallError("usage", message, { hint });
}

const insideSandbox =
  "This runs inside Rollcall's sandbox, where it can store no conversation or task, and start no owner. Run it outside.";

/** Goes by shape, since a plugin throws errors of its own copy of the class. */
export function describeError(error: unknown): ReturnType<RollcallError["toJSON"]> {
  const { name, code, message = String(error), syscall } = Object(error) as Partial<NodeJS.ErrnoException>;
  if (syscall === "uv_cwd" && code === "ENOENT")
    return { code: "missing-cwd", kind: "usage", message: "The current folder no longer exists" };
  const known = typeof code === "string" ? code : "unexpected";
  const details = error instanceof RollcallError || name === "RollcallError" ? (error as RollcallError) : {};
  const described = new RollcallError(known, message, details).toJSON();
  const isWalledIn = process.env.ROLLCALL_SANDBOX && /\b(EROFS|EPERM)\b|ENOENT.*, mkd/.test(message);
  return isWalledIn ? { ...described, hint: insideSandbox } : described;
}

export const exitCodes = {
  ok: 0,
  failed: 1,
  usage: 2,
  timeout: 3,
  unreachable: 4,
  login: 5,
  otherOutcome: 6,
  checkFailed: 7,
  interrupted: 130,
} as const;

const byKind: Readonly<Record<string, number>> = {
  usage: exitCodes.usage,
  timeout: exitCodes.timeout,
  unreachable: exitCodes.unreachable,
  login: exitCodes.login,
};

/** The exit code of a turn that has ended. */
export function exitCodeForResult(
  { outcome, denied, unapproved }: TurnResult,
  { strict }: { strict?: boolean } = {},
): number {
  if (["check-failed", "check-altered", "invalid-output"].includes(outcome)) return exitCodes.checkFailed;
  if (strict && denied.length + unapproved.length > 0) return exitCodes.checkFailed;
  return outcome === "completed" ? exitCodes.ok : exitCodes.otherOutcome;
}

export function exitCodeFor(error: unknown): number {
  // As a shell reports them. Windows has no number for SIGPIPE.
  if (error instanceof Interruption) return 128 + (constants.signals[error.signal] ?? 13);
  return byKind[describeError(error).kind] ?? exitCodes.failed;
}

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
