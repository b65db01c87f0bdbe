import type { Call, Fields, Frame } from "../server/types.js";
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

const protocolVersion = "2025-06-18";

/** Just enough of MCP over HTTP to call one tool, since this package has no dependencies. */
async function callMcpTool(
  url: string,
  given: readonly { name: string; value: string }[],
  name: string,
  input: Fields,
): Promise<ToolOutcome> {
  const headers = new Headers(given.map((header) => [header.name, header.value]));
  headers.set("content-type", "application/json");
  headers.set("accept", "application/json, text/event-stream");

  async function send(frame: Frame): Promise<Frame | undefined> {
    const response = await fetch(url, {
      method: "POST",
      headers,
      body: JSON.stringify({ jsonrpc: "2.0", ...frame }),
    });
    const sessionId = response.headers.get("mcp-session-id");
    if (sessionId) headers.set("mcp-session-id", sessionId);
    const body = await response.text();
    if (!response.ok) throw new Error(`The MCP server answered ${response.status}.`);
    const streamed = response.headers.get("content-type")?.includes("event-stream");
    const messages = streamed ? (body.match(/(?<=^data:).+/gm) ?? []) : [body];
    const frames = messages.filter((text) => text.trim()).map((text): Frame => JSON.parse(text));
    return frames.find(({ id }) => id === frame.id);
  }

  try {
    const clientInfo = { name: "scripted", version: "1.0.0" };
    await send({ id: 1, method: "initialize", params: { protocolVersion, capabilities: {}, clientInfo } });
    headers.set("mcp-protocol-version", protocolVersion);
    await send({ method: "notifications/initialized" });
    const answer = await send({ id: 2, method: "tools/call", params: { name, arguments: input } });
    if (!answer || answer.error) throw new Error(answer?.error?.message ?? "The MCP server did not answer.");
    const { content = [], isError } = answer.result as { content?: { text?: string }[]; isError?: boolean };
    return {
      status: isError ? "failed" : "completed",
      output: content.map(({ text }) => text ?? "").join(""),
    };
  } catch (error) {
    return { status: "failed", output: (error as Error).message };
  }
}
