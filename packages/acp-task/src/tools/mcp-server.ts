import {
  type CallToolResult,
  McpServer,
  type ServerContext,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { isFields } from "@rollcall/helpers";
import { createValidator } from "../output/schema.js";
import { invalidOption } from "../spec.js";
import type { Tool, Tools } from "./tools.js";

/** Engines put the server's name in front, and model servers take 64 characters in all. */
const toolName = /^[A-Za-z0-9_-]{1,48}$/;
const progressMs = 10_000;

/** Checks the tools, and gives a function that makes an MCP server of them. `closing` is passed on to running calls. */
export async function describeTools(
  name: string,
  tools: Tools,
  closing: AbortSignal,
): Promise<() => McpServer> {
  const served = await Promise.all(
    Object.entries(tools).map(async ([id, tool]) => ({
      id,
      tool,
      inputSchema: await inputSchemaOf(id, tool),
      outputSchema:
        tool.output && (await inputSchemaOf(id, { ...tool, input: tool.output, jsonSchema: undefined })),
    })),
  );

  return () => {
    const server = new McpServer(
      { name, version: "1.0.0" },
      { capabilities: { tools: { listChanged: false } } },
    );
    for (const { id, tool, ...schemas } of served) {
      server.registerTool(id, { description: tool.description, ...schemas }, async (input, { mcpReq }) => {
        const timer = reportProgress(mcpReq);
        try {
          return toResult(tool, await tool.run(input, { signal: AbortSignal.any([mcpReq.signal, closing]) }));
        } finally {
          clearInterval(timer);
        }
      });
    }
    return server;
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
  const refuse = (problem: string) => invalidOption(`The tool "${name}" ${problem}.`);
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

function toResult({ output }: Tool, value: unknown): CallToolResult {
  const text = typeof value === "string" ? value : (JSON.stringify(value) ?? "The tool returned nothing.");
  return {
    content: [{ type: "text", text }],
    ...(output && isFields(value) && { structuredContent: JSON.parse(text) }),
  };
}
