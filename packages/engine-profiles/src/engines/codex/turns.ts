import type { Dialect, Notice } from "@rollcall/acp-client";
import { listAt, textAt } from "@rollcall/helpers";

/** Over v1 a failed turn ends like any other, with the error as its last chunk. Only the thread's status tells. */
export const readCodexFailure: NonNullable<Dialect["readFailure"]> = (
  _result,
  { reports = [], lastChunk },
) => {
  const statuses = reports.flatMap(({ raw }) => textAt(raw, "_meta", "codex", "threadStatus", "type") ?? []);
  if (statuses.at(-1) !== "systemError") return undefined;
  return { message: lastChunk?.trim() || "it reported a system error" };
};

/** An MCP server that does not start comes as a failed tool call, which the model never made. */
export function readMcpStartup(update: unknown): Notice | undefined {
  if (!textAt(update, "toolCallId")?.startsWith("mcp_startup.")) return undefined;
  const report = textAt(listAt(update, "content")[0], "content", "text");
  if (report === undefined) return undefined;
  // Between the server's name and the cause it names the Rust types that the error passed through.
  const text = report
    .replace(/^\[.*?\] /, "")
    .replace(/: MCP client for .*(MCP startup failed|\] error): /s, ": ");
  return { level: "warning", text };
}
