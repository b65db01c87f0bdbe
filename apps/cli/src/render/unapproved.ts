import type { ToolCall, TurnResult } from "@rollcall/acp-client";
import { plainLine } from "../output/plain.js";
import { warn } from "../program/report.js";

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
