import type { ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { textAt } from "@rollcall/helpers";

const commandReport =
  /^Output: (.*?)(?:\nExit Code: (\d+))?(\nSignal: \w+)?(?:\nBackground PIDs: [\d, ]+)?\nProcess Group PGID: \d+$/s;

/** It sends no name and no input. The name leads the call's id, and a command is the call's title. */
export function readGeminiCall(call: ToolCall, wire: ToolCallWire): Partial<ToolCall> {
  const end = call.id.lastIndexOf("__");
  const name = end > 0 ? call.id.slice(0, end) : undefined;
  if (name?.startsWith("mcp_")) return { name, mcp: readMcpTool(name, wire) };
  if (call.kind === "execute")
    return { name, ...readCommand(call, wire.texts[0]), ...readFolder(call, wire) };
  // It asks before it changes its own to-do list.
  if (name === "write_todos") return { name, kind: "think" };
  const [path] = call.paths;
  return { name, input: call.input ?? (path === undefined ? undefined : { path }) };
}

/** Only its request gives the two names apart. */
function readMcpTool(name: string, { meta, splitMcpName }: ToolCallWire): ToolCall["mcp"] {
  const [server, tool] = ["server_name", "tool_name"].map((key) => textAt(meta, "gemini-cli", "mcp", key));
  return server && tool ? { server, tool } : splitMcpName?.(name.slice("mcp_".length), "_");
}

/** A command's first content is `[in FOLDER]`, followed by the model's description in round brackets. */
function readFolder({ status }: ToolCall, { texts: [text = ""], previous }: ToolCallWire): Partial<ToolCall> {
  const hasEnded = status !== "pending" && status !== "in_progress";
  if (hasEnded || !text.startsWith("[in ")) return { cwd: previous?.cwd };
  const [cwd, ...rest] = text.replace(/^\[in | \[background]$/g, "").split(/](?: \(|$)/);
  // Where the folder's end is in doubt, the command is not known well enough for any rule.
  return rest.length === 1 ? { cwd } : { command: "" };
}

function readCommand({ title: command, status }: ToolCall, text = ""): Partial<ToolCall> {
  const shell = { command, input: { command } };
  // Until the command ends, its content only names the working folder.
  if (status === "pending" || status === "in_progress") return { ...shell, output: "" };
  const [, output, exitCode, signal] = commandReport.exec(text) ?? [];
  if (output === undefined) return shell;
  const ending = signal ? { status: "failed" } : { exitCode: Number(exitCode ?? 0) };
  return { ...shell, ...ending, output: output === "(empty)" ? "" : output };
}

export function readGeminiNotice(text: string): { mode: string } | undefined {
  const mode = /^\[MODE_UPDATE] (\w+)$/.exec(text)?.[1];
  return mode === undefined ? undefined : { mode };
}
