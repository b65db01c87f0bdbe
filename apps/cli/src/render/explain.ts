import type { AgentEvent, Remedy, ToolCall, TurnResult } from "@rollcall/acp-client";
import { plain, plainLine } from "../output/plain.js";
import { warn } from "../program/errors.js";

const explanations: Readonly<Record<string, string>> = {
  cancelled: "the turn was cancelled",
  denied: "the turn ended because a step was denied",
  refused: "the agent refused",
  limit: "the agent reached a limit",
  "check-failed": "the check still fails, and no attempts are left",
  "check-altered": "the agent altered the check",
  "invalid-output": "the answer still does not fit the schema, and no attempts are left",
  empty: "the turn was empty, which is how some agents report a failure",
};

/** Why a turn did not complete, in words. */
export function explainOutcome({ outcome, stopReason, hint }: TurnResult): string {
  const explanation = explanations[outcome] ?? "the agent stopped for an unknown reason";
  const telling = stopReason && (outcome === "limit" || !explanations[outcome]);
  return `${explanation}${telling ? ` (${plainLine(stopReason)})` : ""}${hint ? `\n${plain(hint).trim()}` : ""}`;
}

const longestFlags = 400;

/** Why a request was judged as it was, and the flags that would allow it. */
export function reasonWithFlags({ reason, remedy }: Extract<AgentEvent, { type: "permission" }>): string {
  return remedy ? `${reason}. To allow it: ${flagsFor(remedy)}` : reason;
}

function flagsFor({ allow = [], approve }: Remedy): string {
  const rules = allow.map((rule) => `--allow ${quoted(rule)}`).join(" ");
  if (rules.length > longestFlags) return "--approve all";
  return [rules, approve && `--approve ${approve}`].filter(Boolean).join(" or ");
}

/** So that it can be pasted into a shell. */
function quoted(rule: string): string {
  return /["$`\\!\n]/.test(rule) ? `'${rule.replaceAll("'", `'\\''`)}'` : `"${rule}"`;
}

const mostListed = 10;
const longestLine = 200;

export function callInBrief({ command, cwd, mcp, title, paths }: ToolCall): string {
  const named = paths.filter((path) => !title.includes(path));
  const other = mcp ? `${mcp.server || "?"}/${mcp.tool}` : [title, ...named].join(" ");
  const line = plainLine(command === undefined ? other : `$ ${command}${cwd ? ` (in ${cwd})` : ""}`);
  return line.length > longestLine ? `${line.slice(0, longestLine)}…` : line;
}

export function warnOfUnapproved({ unapproved }: TurnResult): void {
  if (unapproved.length === 0) return;
  const lines = unapproved.slice(0, mostListed).map(callInBrief);
  if (unapproved.length > mostListed) lines.push(`and ${unapproved.length - mostListed} more`);
  const calls = unapproved.length === 1 ? "1 unapproved call" : `${unapproved.length} unapproved calls`;
  warn(`${calls} ran without asking, which the policy would not have allowed:`, lines.join("\n"));
}
