import type { ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { numberAt, textAt } from "@rollcall/acp-transport/internal";

export function readOpencodeCall(
  call: ToolCall,
  { rawInput, rawOutput, previous }: ToolCallWire,
): Partial<ToolCall> {
  // Before a tool leaves the workspace it asks for the folder, in a request that hides the tool's kind and file.
  const file = textAt(rawInput, "parentDir") && textAt(rawInput, "filepath");
  return {
    kind: call.kind === "other" ? previous?.kind : undefined,
    paths: file ? [file] : undefined,
    exitCode: numberAt(rawOutput, "metadata", "exit"),
  };
}
