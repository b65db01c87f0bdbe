import type { McpServer } from "@rollcall/acp-client";
import type { Host } from "@rollcall/acp-host";
import type { JsonSchema, Schema } from "../types.js";

export interface Tool<Input = unknown> {
  /** Tells the model when to call it. */
  description: string;
  /** The schema of an object. Leave it out for a tool that takes nothing. */
  input?: Schema<Input>;
  /** What the model is shown, for an `input` whose library does not write JSON Schema by itself. */
  jsonSchema?: JsonSchema;
  /** The schema of the object that `run` gives, which then also goes as structured content. */
  output?: JsonSchema;
  /** Text goes to the model as it is, and any other value as JSON. If it throws, the model gets the message. */
  run(input: Input, context: { signal: AbortSignal }): unknown;
}

/** By the name that the model sees. */
export type Tools = Readonly<Record<string, Tool>>;

/** Gives `run` the type of its `input`. */
export function defineTool<Input = unknown>(tool: Tool<Input>): Tool<Input> {
  return tool;
}

export interface ToolServer extends AsyncDisposable {
  /** Put it in the `mcpServers` of a session or a conversation. */
  readonly mcpServer: McpServer;
  close(): Promise<void>;
}

export interface ToolServerOptions {
  /** The MCP server's name, as a deny rule would give it. Default: `rollcall`. */
  name?: string;
  /** The host that the agent runs on. The tools still run in this process. */
  host?: Host;
}

/** Serves tools over MCP, on loopback and behind a random token. They need no approval rule. */
export async function serveTools(tools: Tools, options: ToolServerOptions = {}): Promise<ToolServer> {
  // The MCP SDK is large, and most tasks have no tools.
  const { listen } = await import("./listen.js");
  return listen(tools, options);
}
