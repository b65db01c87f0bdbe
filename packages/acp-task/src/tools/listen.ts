import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { describeTools } from "./mcp-server.js";
import type { ToolServer, ToolServerOptions, Tools } from "./tools.js";

const maxRequestBodySize = 32 * 1024 * 1024;

export async function listen(
  tools: Tools,
  { name = "rollcall", host }: ToolServerOptions,
): Promise<ToolServer> {
  const closing = new AbortController();
  const createMcpServer = await describeTools(name, tools, closing.signal);
  const mcp = createMcpHandler(createMcpServer, { logger: {}, maxRequestBodySize });
  const handle = toNodeHandler(mcp, { maxRequestBodySize });
  const authorization = `Bearer ${randomBytes(24).toString("hex")}`;
  const http = createServer((request, response) => {
    if (isSame(request.headers.authorization ?? "", authorization)) void handle(request, response);
    // A 401 would send some agents looking for an OAuth login.
    else response.writeHead(403).end();
  });
  await once(http.listen(0, "127.0.0.1"), "listening");
  async function stop(): Promise<void> {
    closing.abort();
    http.close().closeAllConnections();
    await mcp.close();
  }

  const localUrl = `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`;
  const forwarded = await host?.forward?.(localUrl).catch(async (error: unknown) => {
    await stop();
    throw error;
  });
  async function close(): Promise<void> {
    await Promise.all([forwarded?.close(), stop()]);
  }
  const url = forwarded?.url ?? localUrl;
  const mcpServer = {
    name,
    type: "http",
    url,
    headers: { Authorization: authorization },
    allowed: true,
  } as const;
  return { mcpServer, close, [Symbol.asyncDispose]: close };
}

function isSame(given: string, expected: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}
