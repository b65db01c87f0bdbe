import type { ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { fieldsOf, textAt } from "@rollcall/helpers";

/** A call is announced with no kind, and listing a folder never gets one. Grok's own kind is in `_meta`. */
const kinds = new Map([
  ["read", "read"],
  ["list", "read"],
  ["search", "search"],
  ["edit", "edit"],
  ["write", "edit"],
  ["execute", "execute"],
]);

export function readToolCall(
  call: ToolCall,
  { meta, rawOutput, splitMcpName }: ToolCallWire,
): Partial<ToolCall> {
  const name = textAt(meta, "x.ai/tool", "name");
  const kind = call.kind === "other" ? kinds.get(textAt(meta, "x.ai/tool", "kind") ?? "") : call.kind;
  if (kind === "execute") {
    // Before the command has run, the content is the model's description of it.
    const described = rawOutput === undefined && call.output === textAt(call.input, "description");
    return { name, kind, output: described ? "" : call.output };
  }
  const tool = name === "use_tool" ? splitMcpName?.(textAt(call.input, "tool_name") ?? "", "__") : undefined;
  const mcp = tool && { ...tool, input: fieldsOf(call.input).tool_input };
  return { name, kind, mcp, output: call.output ?? textAt(rawOutput, "Content", "content") };
}
