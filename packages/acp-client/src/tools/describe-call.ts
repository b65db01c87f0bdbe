import { type Fields, fieldsOf, numberOf, textOf, withoutUndefined } from "@rollcall/acp-transport/internal";
import { absolutePath } from "../permissions/paths.js";
import { readKinds } from "../permissions/rules.js";
import { joinWords, unwrapShell } from "../permissions/shell-line.js";
import type { Dialect } from "../types/dialect.js";
import type { ToolCall } from "../types/events.js";
import { type CallState, isFinal } from "./call-state.js";

const pathKeys = [
  "path",
  "file_path",
  "filePath",
  "filepath",
  "target_file",
  "absolute_path",
  "notebook_path",
  "old_path",
  "new_path",
];
const moveKeys = ["source", "destination", "from", "to"];

/** Some agents send the arguments as the JSON text that the model wrote. */
function inputOf(rawInput: unknown): unknown {
  if (typeof rawInput !== "string" || !rawInput.startsWith("{")) return rawInput;
  try {
    return JSON.parse(rawInput);
  } catch {
    return rawInput;
  }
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
  return line && /^\w+$/.test(line) && pathKeys.some((key) => fields[key]) ? undefined : line;
}

function outputOf({ terminal, rawOutput, texts }: CallState): string | undefined {
  const { output, content, stdout } = fieldsOf(rawOutput);
  const places = [terminal?.output.text, rawOutput, texts.join("\n"), output, content, stdout];
  return places.map(textOf).find(Boolean);
}

export function withAbsolutePaths(call: ToolCall, cwd: string): ToolCall {
  const diffs = call.diffs.map((diff) => ({ ...diff, path: absolutePath(diff.path, cwd) }));
  const paths = [...call.paths.map((path) => absolutePath(path, cwd)), ...diffs.map((diff) => diff.path)];
  return { ...call, diffs, paths: [...new Set(paths)] };
}

/** Reads the facts that a host needs from wherever the agent put them, and lets the dialect correct them. */
export function describeCall(state: CallState, cwd: string, dialect: Dialect, previous?: ToolCall): ToolCall {
  const { id, name, kind = "other", status = "pending", rawInput, rawOutput, terminal, meta, texts } = state;
  const input = inputOf(rawInput);
  const fields = fieldsOf(input);
  const { exit_code, exitCode } = fieldsOf(isFinal(status) ? rawOutput : undefined);
  const keys = kind === "move" ? [...pathKeys, ...moveKeys] : pathKeys;

  const generic: ToolCall = withoutUndefined({
    id,
    title: state.title || name || id,
    name,
    kind,
    status,
    input,
    command: lineOf(state, fields),
    paths: [...state.locations, ...keys.flatMap((key) => textOf(fields[key]) || [])],
    diffs: state.diffs,
    output: outputOf(state),
    exitCode: terminal?.exitCode ?? numberOf(exit_code ?? exitCode),
  });
  const read = withAbsolutePaths(generic, cwd);
  const corrections = dialect.readToolCall?.(read, { rawInput, rawOutput, meta, texts, previous });
  const call = corrections ? withAbsolutePaths({ ...read, ...withoutUndefined(corrections) }, cwd) : read;
  // As with grep, a search exits with 1 when it finds nothing.
  const exitedBadly = Boolean(call.exitCode) && !(call.kind === "search" && call.exitCode === 1);
  return withoutUndefined({
    ...call,
    output: call.output || undefined,
    command: call.command || undefined,
    status: call.status === "completed" && exitedBadly ? "failed" : call.status,
  });
}
