import type { ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { numberAt, textAt } from "@rollcall/helpers";
import { askingPrefix } from "./plugin.js";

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
  const line = call.command?.startsWith(askingPrefix) ? call.command.slice(askingPrefix.length) : undefined;
  return {
    command: line,
    title: call.title === call.command ? line : undefined,
    mcp: mcp && { ...mcp, input: call.input },
    kind: call.kind === "other" ? previous?.kind : undefined,
    paths: file ? [file] : undefined,
    exitCode: numberAt(rawOutput, "metadata", "exit"),
  };
}
