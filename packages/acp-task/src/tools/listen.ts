import { randomBytes, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  type ServerContext,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { RollcallError } from "@rollcall/acp-client";
import { createValidator } from "../output/schema.js";
import type { Tool, Tools } from "./define-tool.js";

export interface Listener {
  url: string;
  headers: Record<string, string>;
  close(): Promise<void>;
}

/** Engines put the server's name in front, and model servers take 64 characters in all. */
const toolName = /^[A-Za-z0-9_-]{1,48}$/;
const progressMs = 10_000;
const maxRequestBodySize = 32 * 1024 * 1024;

export async function listen(name: string, tools: Tools): Promise<Listener> {
  const served = await Promise.all(
    Object.entries(tools).map(async ([id, tool]) => ({
      id,
      tool,
      inputSchema: await inputSchemaOf(id, tool),
    })),
  );
  const closing = new AbortController();

  function createMcpServer(): McpServer {
    const server = new McpServer(
      { name, version: "1.0.0" },
      { capabilities: { tools: { listChanged: false } } },
    );
    for (const { id, tool, inputSchema } of served) {
      server.registerTool(id, { description: tool.description, inputSchema }, async (input, { mcpReq }) => {
        const timer = reportProgress(mcpReq);
        try {
          return toResult(
            await tool.run(input, { signal: AbortSignal.any([mcpReq.signal, closing.signal]) }),
          );
        } finally {
          clearInterval(timer);
        }
      });
    }
    return server;
  }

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

/** Some agents give up on a call after a minute without progress. */
function reportProgress(request: ServerContext["mcpReq"]): NodeJS.Timeout | undefined {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  const notify = () =>
    request.notify({ method: "notifications/progress", params: { progressToken, progress: ++progress } });
  // The agent may have gone, which the tool learns from its signal.
  return setInterval(() => void notify().catch(() => {}), progressMs).unref();
}

/** Any schema, in the form that the SDK takes. */
async function inputSchemaOf(name: string, tool: Tool): Promise<StandardSchemaWithJSON> {
  const refuse = (problem: string) => new RollcallError("invalid-option", `The tool "${name}" ${problem}.`);
  if (!toolName.test(name))
    throw refuse("needs a name of at most 48 letters, digits, hyphens and underscores");
  if (typeof tool?.run !== "function") throw refuse("has no run function");
  const validator = tool.input && (await createValidator(tool.input, `The input of the tool "${name}"`));
  const jsonSchema = { type: "object", properties: {}, ...(tool.jsonSchema ?? validator?.jsonSchema) };
  if (jsonSchema.type !== "object") throw refuse("needs an object as its input");
  return {
    "~standard": {
      version: 1,
      vendor: "rollcall",
      jsonSchema: { input: () => jsonSchema, output: () => jsonSchema },
      async validate(value) {
        const validation = (await validator?.validate(value)) ?? { value };
        return "value" in validation ? validation : { issues: [{ message: validation.problem }] };
      },
    },
  };
}

function toResult(value: unknown): CallToolResult {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "The tool returned nothing.");
  return { content: [{ type: "text", text }] };
}

function isSame(given: string, expected: string): boolean {
  const [left, right] = [Buffer.from(given), Buffer.from(expected)];
  return left.length === right.length && timingSafeEqual(left, right);
}
