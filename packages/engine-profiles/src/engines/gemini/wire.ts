import type { Notice, ToolCall } from "@rollcall/acp-client";

/** It sends no name and no input. The name leads the call's id, and a command is the call's title. */
export function readGeminiCall(call: ToolCall): Partial<ToolCall> {
  const end = call.id.lastIndexOf("__");
  const name = end > 0 ? call.id.slice(0, end) : undefined;
  if (call.kind === "execute") return { name, ...readCommand(call) };
  const [path] = call.paths;
  return { name, input: call.input ?? (path === undefined ? undefined : { path }) };
}

function readCommand({ title: command, status, output = "" }: ToolCall): Partial<ToolCall> {
  const shell = { command, input: { command } };
  // Until the command ends, its content only names the working folder.
  if (status === "pending" || status === "in_progress") return { ...shell, output: "" };
  const exitCode = /^Command exited with code: (\d+)$/.exec(output)?.[1];
  if (exitCode) return { ...shell, output: "", exitCode: Number(exitCode) };
  const lines = output.split("\n").map((padded) => padded.trimEnd());
  return { ...shell, output: lines.join("\n") };
}

export function readGeminiNotice(text: string): Notice | undefined {
  const mode = /^\[MODE_UPDATE] (\w+)$/.exec(text)?.[1];
  return mode === undefined ? undefined : { level: "info", text: `The mode is now ${mode}` };
}
