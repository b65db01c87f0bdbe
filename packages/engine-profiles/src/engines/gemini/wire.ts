import type { ToolCall, ToolCallWire } from "@rollcall/acp-client";

const commandReport =
  /^Output: (.*?)(?:\nExit Code: (\d+))?(\nSignal: \w+)?(?:\nBackground PIDs: [\d, ]+)?\nProcess Group PGID: \d+$/s;

/** It sends no name and no input. The name leads the call's id, and a command is the call's title. */
export function readGeminiCall(call: ToolCall, { texts }: ToolCallWire): Partial<ToolCall> {
  const end = call.id.lastIndexOf("__");
  const name = end > 0 ? call.id.slice(0, end) : undefined;
  if (call.kind === "execute") return { name, ...readCommand(call, texts[0]) };
  const [path] = call.paths;
  return { name, input: call.input ?? (path === undefined ? undefined : { path }) };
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
