import type { ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { numberAt, textAt } from "@rollcall/helpers";

/** Any other tool with an underscore in its name is `SERVER_TOOL`. */
const ownTools = /^(?:apply_patch|plan_(?:enter|exit)|external_directory|doom_loop|(?:list|read)_mcp_\w+)$/;

export function readOpencodeCall(
  call: ToolCall,
  { rawInput, rawOutput, previous, splitMcpName }: ToolCallWire,
): Partial<ToolCall> {
  // Before a tool leaves the workspace it asks for the folder, in a request that hides the tool's kind and file.
  const file = textAt(rawInput, "parentDir") && textAt(rawInput, "filepath");
  // A call's first title is its tool's name.
  const isMcp =
    !previous && call.kind !== "execute" && /^[\w-]+$/.test(call.title) && !ownTools.test(call.title);
  const mcp = isMcp ? splitMcpName?.(call.title, "_") : previous?.mcp;
  return {
    mcp: mcp && { ...mcp, input: call.input },
    kind: call.kind === "other" ? previous?.kind : undefined,
    paths: file ? [file] : undefined,
    exitCode: numberAt(rawOutput, "metadata", "exit"),
  };
}
