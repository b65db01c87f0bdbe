import type { Call, Fields } from "../server/types.js";
import { callMcpTool } from "./mcp-client.js";
import { asText } from "./placeholders.js";
import type { ToolOutcome, ToolStep } from "./types.js";

let callCount = 0;

/** Reports a tool call from its start to its end. With a `server`, the client's MCP tool is really called. */
export async function playTool(
  step: ToolStep,
  call: Call,
  mcpServers: readonly Fields[],
): Promise<ToolOutcome> {
  const { tool, server, input = {}, kind = "other" } = step;
  const toolCallId = `call-${++callCount}`;
  const name = server === undefined ? tool : `mcp__${server}__${tool}`;
  const toolCall = { toolCallId, title: name, name, kind, rawInput: input };
  call.update({ sessionUpdate: "tool_call", ...toolCall, status: "pending" });

  async function run(): Promise<ToolOutcome> {
    if (step.ask && !["allow", "always"].includes(await call.permission(toolCall))) {
      return { status: "failed", output: "Permission was denied." };
    }
    if (server === undefined)
      return { status: step.fails ? "failed" : "completed", output: asText(step.output) };
    const entry = mcpServers.find((candidate) => candidate.name === server);
    if (typeof entry?.url !== "string")
      return { status: "failed", output: `No MCP server over HTTP is called ${server}.` };
    return callMcpTool(entry.url, (entry.headers ?? []) as { name: string; value: string }[], tool, input);
  }

  const outcome = await run();
  const content = [{ type: "content", content: { type: "text", text: outcome.output } }];
  call.update({ sessionUpdate: "tool_call_update", toolCallId, status: outcome.status, content });
  return outcome;
}
