import type { Dialect, ToolCall, ToolCallWire } from "@rollcall/acp-client";
import { fieldsOf, isFields, textAt, textOf } from "@rollcall/helpers";
import { shellQuote } from "../../shell-quote.js";
import { startedByCall } from "../../subagents.js";

const patchedFile = /^\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):\s*(.+?)\s*$/gm;

/** A line that cannot run on into the next one: its quotes are closed, and it opens nothing else. */
const closedLine = /^(?:[^'"\\`#(){}$<]|'[^']*'|"[^"\\`$]*")*$/;

/** Its calls have no locations, diffs or content, so all is read from the tool's input and its result. */
export function readClineCall(call: ToolCall, { rawOutput }: ToolCallWire): Partial<ToolCall> {
  const name = /^[\w-]+/.exec(call.title)?.[0];
  const results = [rawOutput].flat().filter(isFields);
  const failure = results.find(({ success }) => success === false);
  const outputs = results.flatMap(({ result, error }) => textOf(result) || textOf(error) || []);
  const common = {
    name,
    output: outputs.length > 0 ? outputs.join("\n") : undefined,
    status: failure && call.status === "completed" ? "failed" : undefined,
  };
  if (name === "run_commands") {
    const code = /exited with code (\d+)/.exec(textOf(failure?.error) ?? "")?.[1];
    const exitCode = code === undefined ? (results.length > 0 && !failure ? 0 : undefined) : Number(code);
    return { ...common, command: lineOf(call.input), exitCode };
  }
  if (name === "apply_patch") {
    const patch = textOf(call.input) ?? textAt(call.input, "input") ?? "";
    const diffs = Array.from(patch.matchAll(patchedFile), ([, path = ""]) => ({ path, patch }));
    return { ...common, kind: "edit", diffs };
  }
  const [path, oldText, newText] = ["path", "old_text", "new_text"].map((key) => textAt(call.input, key));
  if (name !== "editor" || path === undefined) return common;
  return { ...common, diffs: [{ path, newText, ...(oldText !== undefined && { oldText }) }] };
}

/** One call can hold several commands, each of which runs in a shell of its own. Empty if one cannot be read. */
function lineOf(input: unknown): string {
  const { commands, cmd } = fieldsOf(input);
  const lines = [commands ?? cmd ?? input].flat().map(commandOf);
  if (lines.includes("")) return "";
  if (lines.length === 1) return lines.join();
  return lines
    .map((line) => (closedLine.test(line) ? `( ${line} )` : `( sh -c ${shellQuote(line)} )`))
    .join("; ");
}

function commandOf(entry: unknown): string {
  const { command, args } = fieldsOf(entry);
  if (Array.isArray(args) && args.length > 0) return [command, ...args].map(String).map(shellQuote).join(" ");
  return textOf(entry) ?? textOf(command) ?? "";
}

/** A subagent's updates are not marked. Its parent says nothing while `spawn_agent` is open. */
export const readClineSubagent: NonNullable<Dialect["readSubagent"]> = ({ sessionUpdate }, openCalls) => {
  if (sessionUpdate !== "agent_message_chunk" && sessionUpdate !== "agent_thought_chunk") return undefined;
  return startedByCall(openCalls().findLast(({ name }) => name === "spawn_agent")?.id);
};
