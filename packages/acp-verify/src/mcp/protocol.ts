import { rpcCodes } from "@rollcall/helpers";
import * as z from "zod/mini";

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
export function respond(state: McpState, body: string): object | undefined {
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
