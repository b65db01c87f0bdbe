import { readFile } from "node:fs/promises";
import { type McpServer, RollcallError } from "@rollcall/acp-client";
import {
  findNodeAtLocation,
  getNodeValue,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import * as z from "zod/mini";

const hint =
  'The form is { "mcpServers": { "NAME": { "command": "…", "args": […], "env": {…} } } }, ' +
  'or { "type": "http", "url": "…", "headers": {…} } for a remote server.';

const text = z.string("must be text").check(z.minLength(1, "is empty"));
const value = z.pipe(z.union([z.string(), z.number(), z.boolean()], "must be text"), z.transform(String));
const values = z.optional(z.record(z.string(), value, "must be an object"));

// Other programs keep keys of their own in these files, so unknown keys are let by.
const server = z
  .object(
    {
      type: z.optional(z.enum(["stdio", "http", "streamable-http", "sse"], "must be stdio, http or sse")),
      command: z.optional(text),
      args: z.optional(z.array(value, "must be a list")),
      env: values,
      url: z.optional(z.url("must be a URL")),
      headers: values,
      disabled: z.optional(z.boolean("must be true or false")),
    },
    "must be an object",
  )
  .check(
    z.refine(({ command, url }) => !command !== !url, 'needs either a "command" or a "url"'),
    z.refine(({ type, url }) => !type || (type === "stdio") === !url, 'has a "type" that does not fit it'),
  );

const schema = z.object(
  { mcpServers: z.record(z.string(), server, "must be an object of servers by name") },
  "must be an object",
);

/** Reads the file that most MCP clients share. */
export async function readMcpConfig(file: string): Promise<McpServer[]> {
  const bytes = await readFile(file).catch((error: Error) => {
    throw new RollcallError("invalid-config", `Cannot read the MCP config: ${error.message}`);
  });
  const source = new TextDecoder().decode(bytes);
  const faultAt = (offset: number, problem: string) => {
    const line = source.slice(0, offset).split(/\r\n?|\n/).length;
    return new RollcallError("invalid-config", `${file}:${line}: ${problem}`, { hint });
  };
  if (!source.trim()) throw faultAt(0, "the file is empty");
  if (/[\0\ufffd]/.test(source)) throw new RollcallError("invalid-config", `${file} is not saved as UTF-8`);

  const errors: ParseError[] = [];
  const tree = parseTree(source, errors, { allowTrailingComma: true });
  if (errors[0]) throw faultAt(errors[0].offset, `not valid JSON (${printParseErrorCode(errors[0].error)})`);

  const entries = (tree && findNodeAtLocation(tree, ["mcpServers"]))?.children ?? [];
  const names = new Set<unknown>();
  for (const { children: [key] = [], offset, type } of entries) {
    if (type !== "property") continue;
    if (names.has(key?.value)) throw faultAt(offset, `mcpServers.${key?.value} is given twice`);
    names.add(key?.value);
  }

  const { data, error } = schema.safeParse(tree && getNodeValue(tree));
  if (!data) {
    const path = error.issues[0]?.path.filter((key) => typeof key !== "symbol") ?? [];
    const node = tree && findNodeAtLocation(tree, path);
    throw faultAt(node?.offset ?? 0, `${path.join(".") || "the file"} ${error.issues[0]?.message}`);
  }
  return Object.entries(data.mcpServers)
    .filter(([, { disabled }]) => !disabled)
    .map(([name, { type, command = "", args, env, url, headers }]) =>
      url ? { name, type: type === "sse" ? "sse" : "http", url, headers } : { name, command, args, env },
    );
}
