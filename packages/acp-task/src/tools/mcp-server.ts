import {
  type CallToolResult,
  McpServer,
  type ServerContext,
  type StandardSchemaWithJSON,
} from "@modelcontextprotocol/server";
import { isFields, RollcallError } from "@rollcall/helpers";
import { createValidator, type Validator } from "../output/schema.js";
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
  const served = await Promise.all(Object.entries(tools).map(([id, tool]) => checkTool(id, tool)));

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
        } catch (cause) {
          // A model gets only an error's message.
          if (cause instanceof RollcallError && cause.hint)
            throw new Error(`${cause.message}\n${cause.hint}`, { cause });
          throw cause;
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

async function checkTool(id: string, tool: Tool) {
  const refuse = (problem: string) => invalidOption(`The tool "${id}" ${problem}.`);
  if (!toolName.test(id)) throw refuse("needs a name of at most 48 letters, digits, hyphens and underscores");
  if (typeof tool?.run !== "function") throw refuse("has no run function");
  async function convert(part: "input" | "output", shown?: Tool["jsonSchema"]) {
    const validator = tool[part] && (await createValidator(tool[part], `The ${part} of the tool "${id}"`));
    const jsonSchema = { type: "object", properties: {}, ...(shown ?? validator?.jsonSchema) };
    if (jsonSchema.type !== "object") throw refuse(`needs an object as its ${part}`);
    return toSdkSchema(jsonSchema, validator);
  }
  const inputSchema = await convert("input", tool.jsonSchema);
  return { id, tool, inputSchema, outputSchema: tool.output && (await convert("output")) };
}

function toSdkSchema(
  jsonSchema: Record<string, unknown>,
  validator?: Validator<unknown>,
): StandardSchemaWithJSON {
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
