import type { McpServer } from "@rollcall/acp-client";
import type { Host } from "@rollcall/acp-host";
import type { Tools } from "./define-tool.js";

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
  const { name = "rollcall", host } = options;
  // The MCP SDK is large, and most tasks have no tools.
  const { listen } = await import("./listen.js");
  const listener = await listen(name, tools);
  const forwarded = await host?.forward?.(listener.url).catch(async (error: unknown) => {
    await listener.close();
    throw error;
  });
  async function close(): Promise<void> {
    await Promise.all([forwarded?.close(), listener.close()]);
  }
  const { url } = forwarded ?? listener;
  return {
    mcpServer: { name, type: "http", url, headers: listener.headers, allowed: true },
    close,
    [Symbol.asyncDispose]: close,
  };
}
