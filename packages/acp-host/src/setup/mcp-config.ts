import { type McpServer, RollcallError } from "@rollcall/acp-client";
import { formatPath, readUserFile } from "@rollcall/acp-transport/internal";
import { parseJsonc } from "@rollcall/engine-profiles/internal";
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
  const code = "invalid-config";
  const text = await readUserFile(file, code);
  if (text === undefined) throw new RollcallError(code, `Cannot read ${file}: there is no such file`);
  const { value, errorAt } = parseJsonc({ name: file, text, code, hint });
  if (value === undefined) throw errorAt([], "the file is empty");
  const { data, error } = schema.safeParse(value);
  if (!data) {
    const { path = [], message } = error.issues[0] ?? {};
    throw errorAt(path, `${formatPath(path) || "the file"} ${message}`);
  }
  return Object.entries(data.mcpServers)
    .filter(([, { disabled }]) => !disabled)
    .map(([name, { type, command = "", args, env, url, headers }]) =>
      url ? { name, type: type === "sse" ? "sse" : "http", url, headers } : { name, command, args, env },
    );
}
