import { homedir } from "node:os";
import { dirname, resolve, sep } from "node:path";
import { type McpServer, RollcallError } from "@rollcall/acp-client";
import { parseJsonc } from "@rollcall/engine-profiles/internal";
import { type Fields, formatPath, isFields, readUserFile, textAt, valueAt } from "@rollcall/helpers";
import * as z from "zod/mini";

const hint =
  'The form is { "mcpServers": { "NAME": { "command": "…", "args": […], "env": {…} } } }, ' +
  'or { "type": "http", "url": "…", "headers": {…} } for a remote server.';

const text = z.string("must be text").check(z.minLength(1, "is empty"));
const value = z.pipe(z.union([z.string(), z.number(), z.boolean()], "must be text"), z.transform(String));
const values = z.optional(z.record(z.string(), value, "must be an object"));

const flag = z.optional(z.boolean("must be true or false"));

// Other programs keep keys of their own in these files, so an unknown key is a warning and no error.
const server = z
  .looseObject(
    {
      type: z.optional(z.enum(["stdio", "http", "streamable-http", "sse"], "must be stdio, http or sse")),
      command: z.optional(text),
      args: z.optional(z.array(value, "must be a list")),
      env: values,
      url: z.optional(text),
      headers: values,
      disabled: flag,
      enabled: flag,
    },
    "must be an object",
  )
  .check(
    z.refine(({ command, url }) => !command !== !url, 'needs either a "command" or a "url"'),
    z.refine(({ type, url }) => !type || (type === "stdio") === !url, 'has a "type" that does not fit it'),
  );

const schema = z.record(z.string(), server, "must be an object of servers by name");

/** Where a file keeps its servers: that of most clients, VS Code's `mcp.json`, and its `settings.json`. */
const places = [["mcpServers"], ["servers"], ["mcp", "servers"]];

/** These stay for the session to fill in, since only it knows its folder, which may be a copy or on a host. */
const workspaceNames = new Map([
  ["workspaceFolder", "${workspaceFolder}"],
  ["workspaceRoot", "${workspaceFolder}"],
  ["CLAUDE_PROJECT_DIR", "${workspaceFolder}"],
  ["workspaceFolderBasename", "${workspaceFolderBasename}"],
]);

type Variables = Readonly<Record<string, string | undefined>>;

/** Reads the file that most MCP clients share. There is a warning for each thing in it that has no effect. */
export async function readMcpConfig(
  file: string,
  variables: Variables,
): Promise<{ servers: McpServer[]; warnings: string[] }> {
  const code = "invalid-config";
  const text = await readUserFile(file, code);
  if (text === undefined) throw new RollcallError(code, `Cannot read ${file}: there is no such file`);
  const { value, errorAt } = parseJsonc({ name: file, text, code, hint });
  if (value === undefined) throw errorAt([], "the file is empty");
  // A Claude plugin keeps this file at its root. The other names are VS Code's.
  const builtIn = {
    CLAUDE_PLUGIN_ROOT: dirname(resolve(file)),
    userHome: homedir(),
    pathSeparator: sep,
    "/": sep,
  };
  return readMcpServers(value, { ...variables, ...builtIn }, { file, errorAt });
}

/** Reads the content of such a file. */
export function readMcpServers(
  value: unknown,
  variables: Variables,
  {
    file,
    errorAt,
  }: { file: string; errorAt: (path: readonly PropertyKey[], problem: string, hint?: string) => Error },
): { servers: McpServer[]; warnings: string[] } {
  if (!isFields(value)) throw errorAt([], "the file must be an object");
  const { place, entries, others } = findServers(value);
  const { data, error } = schema.safeParse(entries);
  if (!data) {
    const path = [...place, ...(error.issues[0]?.path ?? [])];
    throw errorAt(path, `${formatPath(path)} ${error.issues[0]?.message}`);
  }
  const warnings = new Set(
    others.map((other) => `${file}: "${formatPath(other)}" has no effect beside "${formatPath(place)}"`),
  );
  const enabled = Object.entries(data).filter(([, entry]) => !entry.disabled && entry.enabled !== false);
  const servers = enabled.map(([name, entry]) => {
    const warn = (problem: string) => warnings.add(`${file}: the MCP server "${name}" ${problem}`);
    const ready = toServer(name, entry, (written) => expandVariables(written, variables, warn));
    for (const key of ignoredKeys(entry, ready))
      warn(`has "${key}", which ACP cannot pass on, so it has no effect`);
    if ("url" in ready && !URL.canParse(ready.url)) {
      const path = [...place, name, "url"];
      throw errorAt(path, `${formatPath(path)} must be a URL`, [...warnings].at(-1));
    }
    return ready;
  });
  return { servers, warnings: [...warnings] };
}

/** A Claude plugin's file has its servers at the top. Then one of them may be called `servers`. */
function findServers(file: Fields): { place: string[]; entries: unknown; others: string[][] } {
  const isServer = (entry: unknown) => (textAt(entry, "command") ?? textAt(entry, "url")) !== undefined;
  const [place, ...others] = places.filter((path) => {
    const found = valueAt(file, ...path);
    return found !== undefined && !(path[0] === "servers" && isServer(found));
  });
  if (place) return { place, entries: valueAt(file, ...place), others };
  if (!Object.values(file).some(isServer)) return { place: ["mcpServers"], entries: undefined, others };
  const entries = Object.entries(file).filter(([, entry]) => isFields(entry));
  return { place: [], entries: Object.fromEntries(entries), others };
}

function toServer(name: string, entry: z.infer<typeof server>, expand: (text: string) => string): McpServer {
  const { type, command = "", args, env, url, headers } = entry;
  const expandValues = (record: Record<string, string> | undefined) =>
    record && Object.fromEntries(Object.entries(record).map(([key, text]) => [key, expand(text)]));
  return url
    ? { name, type: type === "sse" ? "sse" : "http", url: expand(url), headers: expandValues(headers) }
    : { name, command: expand(command), args: args?.map(expand), env: expandValues(env) };
}

/** Takes `${NAME}`, `${NAME:-default}`, and `${env:NAME}` as editors write it. Anything else stays as it is. */
function expandVariables(text: string, variables: Variables, warn: (problem: string) => void): string {
  return text.replace(/\$\{([^${}]*)\}/g, (written, inside: string) => {
    const [, name = "", fallback] = /^(?:env:)?(\w+|\/)(?::-(.*))?$/s.exec(inside) ?? [];
    const forSession = workspaceNames.get(name);
    if (forSession) return forSession;
    const set = Object.hasOwn(variables, name) ? variables[name] : undefined;
    const value = fallback === undefined ? set : set || fallback;
    if (value === undefined) warn(`gets ${written} as it is written, since no such variable is set`);
    return value ?? written;
  });
}

/** The keys that ask for something, and that the server will not get. */
function ignoredKeys(entry: z.infer<typeof server>, ready: McpServer): string[] {
  const harmless = /^(type|disabled|enabled|description|\W*_?comment)$/;
  const isEmpty = (value: unknown) =>
    !value || (typeof value === "object" && Object.keys(value).length === 0);
  return Object.keys(entry).filter((key) => !(key in ready || harmless.test(key) || isEmpty(entry[key])));
}
