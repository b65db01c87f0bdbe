import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler } from "@modelcontextprotocol/server";
import type { Tools } from "./define-tool.js";
import { describeTools } from "./mcp-server.js";

export interface Listener {
  url: string;
  headers: Record<string, string>;
  close(): Promise<void>;
}

const maxRequestBodySize = 32 * 1024 * 1024;

export async function listen(name: string, tools: Tools): Promise<Listener> {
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

  return {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}/mcp`,
    headers: { Authorization: authorization },
    async close() {
      closing.abort();
      http.close().closeAllConnections();
      await mcp.close();
    },
  };
}

function isSame(given: string, expected: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}
