import type { ServerResponse } from "node:http";
import type { McpServer } from "@rollcall/acp-client";
import { rpcCodes } from "@rollcall/helpers";
import * as z from "zod/mini";
import { type Handler, sendJson, serve } from "../lab/serve.js";

export type McpTransport = "stdio" | "http" | "sse";

/** The stdio server relays to ours. It is an argument, so that it needs no file beside a bundle. */
const relay = [
  "require('readline').createInterface({ input: process.stdin }).on('line', async (body) => {",
  "const answer = await (await fetch(process.argv[1], { method: 'POST', body })).text();",
  "if (answer) console.log(answer); })",
].join(" ");

/** An MCP server that can be reached by that transport and no other. */
export async function startMcpServer(
  name: string,
  transport: McpTransport,
  state: McpState,
): Promise<{ entry: McpServer; close(): Promise<void> }> {
  const server = await serve(transport === "sse" ? overSse(state) : overHttp(state));
  const url = `${server.origin}/${transport === "sse" ? "sse" : "mcp"}`;
  const entry: McpServer =
    transport === "stdio"
      ? { name, command: process.execPath, args: ["-e", relay, url] }
      : { name, type: transport, url };
  return { entry, close: () => server.close() };
}

function overHttp(state: McpState): Handler {
  return ({ method, url }, body, response) => {
    if (url !== "/mcp") return void response.writeHead(404).end();
    if (method !== "POST") return void response.writeHead(405).end();
    const answer = respond(state, body);
    if (answer) sendJson(response, answer);
    else response.writeHead(202).end();
  };
}

function overSse(state: McpState): Handler {
  const streams = new Map<string | undefined, ServerResponse>();
  return ({ method, url }, body, response) => {
    if (method === "GET" && url === "/sse") {
      const endpoint = `/messages?stream=${streams.size}`;
      streams.set(endpoint, response);
      response.writeHead(200, { "content-type": "text/event-stream" });
      return void response.write(`event: endpoint\ndata: ${endpoint}\n\n`);
    }
    const stream = streams.get(url);
    if (!stream) {
      // Our own client asks for the options, to see that the server is there.
      if (method !== "OPTIONS") state.stray ??= `${method} ${url}`;
      return void response.writeHead(url === "/sse" ? 405 : 404).end();
    }
    const answer = respond(state, body);
    response.writeHead(202).end();
    if (answer) stream.write(`event: message\ndata: ${JSON.stringify(answer)}\n\n`);
  };
}

export const toolName = "reveal";

/** What one server has been asked, and what its tool answers. */
export interface McpState {
  readonly secret: string;
  listed: boolean;
  called: boolean;
  /** The first request that was not of this server's transport. */
  stray?: string;
}

const message = z.object({
  id: z.optional(z.union([z.string(), z.number()])),
  method: z.string(),
  params: z.optional(z.object({ protocolVersion: z.optional(z.string()) })),
});

const tool = {
  name: toolName,
  description: "Reveals a word.",
  inputSchema: { type: "object", properties: { topic: { type: "string" } } },
};

/** The least of MCP that offers one tool. Gives the response to a request, and nothing otherwise. */
function respond(state: McpState, body: string): object | undefined {
  const { id, method, params } = message.safeParse(JSON.parse(body)).data ?? {};
  if (id === undefined) return undefined;
  const answer = (result: object) => ({ jsonrpc: "2.0", id, result });
  switch (method) {
    case "initialize":
      return answer({
        protocolVersion: params?.protocolVersion,
        capabilities: { tools: {} },
        serverInfo: { name: "rollcall", version: "1.0.0" },
      });
    case "ping":
      return answer({});
    case "tools/list":
      state.listed = true;
      return answer({ tools: [tool] });
    case "tools/call":
      state.called = true;
      return answer({ content: [{ type: "text", text: state.secret }] });
    default:
      return { jsonrpc: "2.0", id, error: { code: rpcCodes.methodNotFound, message: "Method not found" } };
  }
}
