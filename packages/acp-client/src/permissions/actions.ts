import { fieldsOf, textOf } from "@rollcall/helpers";
import type { ToolCall } from "../types/events.js";
import { fileKinds, knownKinds, readKinds } from "./rules.js";
import { assignmentsOf } from "./shell/variables.js";
import type { Action, Scope } from "./types.js";

const subagentTool =
  /^(?:(?:spawn|start|run|invoke|create|new|team_spawn)[_ -]?)?(?:(?:sub[_-]?)?agent|teammate)s?\b|^(?:task|delegate(?:_task)?)(?:$|:)/i;
const subagentKeys = ["subagent_type", "agent_type", "agent_name", "systemPrompt"];

/** A subagent often passes for a thought. Its title and its input give it away, but the model can choose both. */
export function mayStartSubagent({ kind, name, title, input, command, mcp }: ToolCall): boolean {
  if (mcp || command !== undefined) return false;
  if (name !== undefined && subagentTool.test(name)) return true;
  if (kind !== "think" && kind !== "other") return false;
  const keys = kind === "think" ? [...subagentKeys, "task", "prompt"] : subagentKeys;
  return subagentTool.test(title) || keys.some((key) => key in fieldsOf(input));
}

export async function actionsOf(call: ToolCall, scope: Scope): Promise<Action[]> {
  const { kind, command, mcp } = call;
  if (mcp) return [{ type: "mcp", server: mcp.server, tool: mcp.tool }];
  if (mayStartSubagent(call)) {
    if (!scope.subagentsAsk)
      return [{ type: "subagent", note: "a subagent that does not ask can run any command" }];
    if (subagentTool.test(call.name ?? "")) return [{ type: "other", kind: "think" }];
  }
  // A shell line is a command, however harmless the agent says that it is.
  if (kind === "execute" || (command !== undefined && readKinds.includes(kind))) {
    const onFiles = fileKinds.includes(kind) ? fileActions(kind, call.paths) : [];
    return [
      ...(await commandActions(call, command, scope)),
      ...onFiles.map((action) => ({ ...action, free: true })),
    ];
  }
  if (kind === "fetch") return [{ type: "fetch", url: textOf(fieldsOf(call.input).url) }];
  // Some engines call a search a read, although it shows lines from all the files in a folder.
  if (kind === "read" && textOf(fieldsOf(call.input).pattern) !== undefined) {
    const searches = fileActions("search", call.paths).map((action) => ({ ...action, free: true }));
    return [...fileActions(kind, call.paths), ...searches];
  }
  return fileKinds.includes(kind) ? fileActions(kind, call.paths) : [{ type: "other", kind }];
}

/** What the input of an MCP tool, or of a tool of no known kind, suggests that it does. Only deny rules look at it. */
export async function suggestedActions(call: ToolCall, scope: Scope): Promise<Action[]> {
  if (!call.mcp && knownKinds.includes(call.kind)) return [];
  const input = fieldsOf(call.mcp?.input ?? call.input);
  const line = call.command ?? textOf(input.command);
  return [
    ...call.paths.flatMap((path) => ["read", "edit"].flatMap((kind) => fileActions(kind, [path]))),
    { type: "fetch", url: textOf(input.url) },
    ...(line === undefined ? [] : await commandActions(call, line, scope)),
  ];
}

function fileActions(kind: string, paths: readonly string[]): Action[] {
  return paths.length === 0 ? [{ type: "file", kind }] : paths.map((path) => ({ type: "file", kind, path }));
}

async function commandActions(call: ToolCall, line: string | undefined, scope: Scope): Promise<Action[]> {
  if (line === undefined) {
    const note = "the agent does not say what the command is";
    return [{ type: "command", note, isAllowedBy: () => false, isDeniedBy: () => "maybe" }];
  }
  // The parser is large, and many sessions never need it.
  const { lineActions } = await import("./shell/line-actions.js");
  const cwd = call.cwd ?? scope.roots[0] ?? ".";
  return lineActions({ line, cwd, variables: assignmentsOf(call.env) }, scope);
}
