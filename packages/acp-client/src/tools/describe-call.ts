import { type Fields, fieldsOf, numberOf, parseJson, textOf, withoutUndefined } from "@rollcall/helpers";
import { absolutePath } from "../permissions/paths.js";
import { readKinds } from "../permissions/rules.js";
import { joinWords, unwrapShell } from "../permissions/shell/words.js";
import type { Dialect } from "../types/dialect.js";
import type { ToolCall } from "../types/events.js";
import { type CallState, isFinal } from "./call-state.js";
import { pathsIn } from "./input-paths.js";

/** What is known of the session in which a call is made. */
export interface CallContext {
  cwd: string;
  dialect: Dialect;
  /** The names of the MCP servers that it was given. */
  mcpServers: readonly string[];
}

const folderKeys = [
  "workdir",
  "working_directory",
  "workingDirectory",
  "working_dir",
  "directory",
  "dir_path",
  "dir",
  "cwd",
];

/** Some agents send the arguments as the JSON text that the model wrote. */
function inputOf(rawInput: unknown): unknown {
  if (typeof rawInput !== "string" || !rawInput.startsWith("{")) return rawInput;
  return parseJson(rawInput) ?? rawInput;
}

function commandOf({ command, cmd, args }: Fields): string | undefined {
  const given = command ?? cmd;
  const argv = typeof given === "string" && Array.isArray(args) && args.length > 0 ? [given, ...args] : given;
  const line = Array.isArray(argv)
    ? joinWords(argv.map((word) => textOf(word) ?? JSON.stringify(word)))
    : textOf(argv);
  return line && unwrapShell(line);
}

/** An editor tool's `command` is a verb of its own, such as "view" or "str_replace", beside the file's path. */
function lineOf({ kind = "other", terminal }: CallState, fields: Fields): string | undefined {
  if (kind === "execute" || kind === "other") return commandOf(fields) ?? terminal?.command;
  const line = readKinds.includes(kind) ? commandOf(fields) : undefined;
  return line && /^\w+$/.test(line) && pathsIn(fields, kind).length > 0 ? undefined : line;
}

/** Where an input names several folders, one that is not the workspace is the one to judge. */
function folderOf(fields: Fields, { cwd, dialect }: CallContext): string | undefined {
  const named = (dialect.commandFolderKeys ?? folderKeys).flatMap((key) => textOf(fields[key]) || []);
  return named.find((folder) => absolutePath(folder, cwd) !== cwd);
}

/** Variables come as an object, or as a list of names and values. */
function variablesOf({ env, environment }: Fields): Record<string, string> | undefined {
  const given = env ?? environment;
  const pairs = Array.isArray(given)
    ? given.map((entry) => textOf(entry)?.split(/=(.*)/s) ?? [fieldsOf(entry).name, fieldsOf(entry).value])
    : Object.entries(fieldsOf(given));
  return pairs.length > 0
    ? Object.fromEntries(pairs.map(([name, value]) => [name, String(value)]))
    : undefined;
}

function outputOf({ terminal, rawOutput, texts }: CallState): string | undefined {
  const { output, content, stdout } = fieldsOf(rawOutput);
  const places = [terminal?.output.text, rawOutput, texts.join("\n"), output, content, stdout];
  return places.map(textOf).find(Boolean);
}

export function withAbsolutePaths(call: ToolCall, cwd: string): ToolCall {
  const diffs = call.diffs.map((diff) => ({ ...diff, path: absolutePath(diff.path, cwd) }));
  const paths = [...call.paths.map((path) => absolutePath(path, cwd)), ...diffs.map((diff) => diff.path)];
  const folder = call.cwd && absolutePath(call.cwd, cwd);
  return withoutUndefined({
    ...call,
    diffs,
    paths: [...new Set(paths)],
    cwd: folder && folder !== cwd ? folder : undefined,
  });
}

/** Adds what follows from the name and the input, which a dialect may have been the one to find. */
function completed(call: ToolCall, context: CallContext): ToolCall {
  const mcp = mcpToolOf(call, context.mcpServers);
  // The input of an MCP tool means what its server says, whatever its keys are called.
  if (mcp) return { ...call, mcp, command: undefined };
  if (!call.command) return call;
  const fields = fieldsOf(call.input);
  return { ...call, cwd: call.cwd ?? folderOf(fields, context), env: call.env ?? variablesOf(fields) };
}

/** Reads the facts that a host needs from wherever the agent put them, and lets the dialect correct them. */
export function describeCall(state: CallState, context: CallContext, previous?: ToolCall): ToolCall {
  const { cwd, dialect, mcpServers } = context;
  const { id, name, kind = "other", status = "pending", rawInput, rawOutput, terminal, meta, texts } = state;
  const input = inputOf(rawInput);
  const fields = fieldsOf(input);
  const { exit_code, exitCode } = fieldsOf(isFinal(status) ? rawOutput : undefined);

  const generic: ToolCall = withoutUndefined({
    id,
    title: state.title || name || id,
    name,
    kind,
    status,
    input,
    command: lineOf(state, fields),
    paths: [...state.locations, ...pathsIn(fields, kind, name)],
    diffs: state.diffs,
    output: outputOf(state),
    exitCode: terminal?.exitCode ?? numberOf(exit_code ?? exitCode),
  });
  const read = withAbsolutePaths(generic, cwd);
  const corrections = dialect.readToolCall?.(read, {
    rawInput,
    rawOutput,
    meta,
    texts,
    previous,
    splitMcpName: (joined, separator) => splitMcpName(joined, separator, mcpServers),
  });
  const call = withAbsolutePaths(
    completed({ ...read, ...withoutUndefined(corrections ?? {}) }, context),
    cwd,
  );
  // As with grep, a search exits with 1 when it finds nothing.
  const exitedBadly = Boolean(call.exitCode) && !(call.kind === "search" && call.exitCode === 1);
  return withoutUndefined({
    ...call,
    output: call.output || undefined,
    command: call.command || undefined,
    status: call.status === "completed" && exitedBadly ? "failed" : call.status,
  });
}

type McpTool = NonNullable<ToolCall["mcp"]>;

/** Engines replace the characters that a model's tool name cannot have, each in its own way. */
const flattened = (name: string) => name.replace(/[^a-z\d]/gi, "_");

/** The server is the longest of the session's that fits. One from the engine's own settings ends at the first separator. */
function splitMcpName(name: string, separator: string, servers: readonly string[]): McpTool | undefined {
  const fitting = servers.filter(
    (server) => flattened(name).startsWith(flattened(server)) && name.startsWith(separator, server.length),
  );
  const exact = (server: string) => Number(name.startsWith(server));
  const [known] = fitting.sort((a, b) => b.length - a.length || exact(b) - exact(a));
  const end = known?.length ?? name.indexOf(separator);
  const tool = name.slice(end + separator.length);
  return end > 0 && tool ? { server: known ?? name.slice(0, end), tool } : undefined;
}

/** The tool that a dialect has found, or else the one that the usual name `mcp__SERVER__TOOL` gives. */
function mcpToolOf(
  { mcp, name, title, kind, input }: ToolCall,
  servers: readonly string[],
): McpTool | undefined {
  // The model can choose the title of some calls, such as a command's.
  const joined = /^mcp__(\S+)$/.exec(name ?? (kind === "other" ? title : ""))?.[1];
  const found = mcp ?? (joined === undefined ? undefined : splitMcpName(joined, "__", servers));
  if (!found) return undefined;
  const { server, tool } = found;
  const given = servers.includes(server)
    ? server
    : servers.find((each) => flattened(each) === flattened(server));
  const own = "input" in found ? found.input : input;
  return { server: given ?? server, tool, ...(own !== undefined && { input: own }) };
}
