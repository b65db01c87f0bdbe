import type { Notice, ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { listAt, numberAt, textAt } from "@rollcall/helpers";

export function readCopilotCall(call: ToolCall, wire: ToolCallWire): Partial<ToolCall> {
  const { rawOutput, previous } = wire;
  const output = textAt(rawOutput, "content");
  const mcp = readMcpTool(call, wire);
  // It guesses the kind of an MCP tool from words in its name.
  if (mcp) return { kind: "other", output, mcp: { ...mcp, input: call.input } };
  // It asks for a path outside the workspace as a read, whatever the tool is about to do there.
  const kind = call.kind === "read" ? previous?.kind : undefined;
  if (call.kind !== "execute") return { kind, output };
  const exit = listAt(rawOutput, "contents").find((entry) => textAt(entry, "type") === "shell_exit");
  return {
    output: output?.replace(/<shellId: \S+ completed with exit code -?\d+>$/, ""),
    exitCode: numberAt(exit, "exitCode"),
  };
}

/** A call's first title is `SERVER-TOOL`, or else the `description` in its input. Its request has the tool's own title. */
function readMcpTool(
  { title, kind, input }: ToolCall,
  { previous, splitMcpName }: ToolCallWire,
): ToolCall["mcp"] {
  const description = textAt(input, "description");
  if (previous?.mcp) return previous.mcp;
  if (!previous)
    return title !== description && /^[\w-]+$/.test(title) ? splitMcpName?.(title, "-") : undefined;
  const isRequest = kind === "other" && previous.title === description && title !== description;
  return isRequest && previous.command === undefined ? { server: "", tool: title } : undefined;
}

/** The program's own words come as one chunk of message text, led by their level. */
export function readCopilotNotice(text: string): Notice | undefined {
  const [lead, level] = /^(Info|Warning|Error): (?=\S)/.exec(text) ?? [];
  return lead && level ? { level: level.toLowerCase(), text: text.slice(lead.length) } : undefined;
}

/** After a provider's failure the turn ends as any other does. */
export function readCopilotFailure(
  errors: readonly string[],
): { message: string; auth: boolean } | undefined {
  const message = errors.at(-1);
  if (message === undefined) return undefined;
  return { message, auth: /^(?:Authentication failed|401\b)|\(HTTP 401\)/.test(message) };
}
