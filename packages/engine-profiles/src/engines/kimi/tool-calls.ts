import type { ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { parseJson, textAt } from "@rollcall/helpers";

/**
 * Until a call ends, its content is a growing snapshot of its arguments, and no output.
 * That is the only account of the call when Kimi asks, since `rawInput` comes after the answer.
 */
export function readToolCall(call: ToolCall, { texts, rawInput, previous }: ToolCallWire): Partial<ToolCall> {
  // The title is the tool's name until the call starts.
  const name = previous?.name ?? (rawInput === undefined ? call.title : undefined);
  if (call.status === "completed" || call.status === "failed") {
    const exitCode = call.exitCode ?? reportedExitCode(call);
    return { name, exitCode, ...readInput(call, call.input ?? previous?.input) };
  }
  const snapshot = texts.at(-1);
  const input = call.input ?? (snapshot?.trimEnd().endsWith("}") ? parseJson(snapshot) : undefined);
  return { name, output: snapshot === undefined ? call.output : "", ...readInput(call, input) };
}

function readInput(call: ToolCall, input: unknown): Partial<ToolCall> {
  if (call.kind === "execute") return { input, command: call.command ?? textAt(input, "command") };
  const path = call.paths[0] ?? textAt(input, "path");
  if (path === undefined) return { input };
  // A write comes with no diff.
  const newText = call.kind === "edit" && call.diffs.length === 0 ? textAt(input, "content") : undefined;
  return {
    input,
    paths: [path, ...call.paths],
    diffs: newText === undefined ? call.diffs : [{ path, newText }],
  };
}

/** Without the terminal bridge, the exit code is only the last line of the output. */
function reportedExitCode({ kind, status, output = "" }: ToolCall): number | undefined {
  if (kind !== "execute" || status !== "failed") return undefined;
  const code = /Command failed with exit code: (\d+)\.$/.exec(output.slice(-100))?.[1];
  return code === undefined ? undefined : Number(code);
}
