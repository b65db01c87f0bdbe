import type {
  Approve,
  PermissionReading,
  PermissionWire,
  Session,
  ToolCall,
  ToolCallWire,
} from "@rollcall/acp-client";
import { fieldsOf, textAt } from "@rollcall/helpers";
import { planFromPermission } from "../../questions/plan-permission.js";

/**
 * Codex asks only to leave its sandbox, so the policy decides when that sandbox is read-only. In the built-in mode
 * the model must ask. Under this approval policy Codex also asks by itself when the sandbox has just stopped a command.
 * The adapter takes the policy from no variable, so only a private home can have it.
 */
export const approvalConfig = `approval_policy = { granular = { sandbox_approval = true, rules = true, mcp_elicitations = true } }
default_permissions = "rollcall-ask"

[permissions.rollcall-ask]
description = "Ask before any write."
extends = ":read-only"

[permissions.rollcall-all]
description = "Run commands with no sandbox."
filesystem = { ":root" = "write" }
network = { enabled = true }
`;

export async function applyCodexApproval(session: Session, approve: Approve): Promise<void> {
  const [ours, builtIn] = allowsEverything(approve)
    ? ["permission-profile:rollcall-all", "agent-full-access"]
    : ["permission-profile:rollcall-ask", "read-only"];
  const mode = session.modes.some(({ id }) => id === ours) ? ours : builtIn;
  if (session.mode !== mode) await session.setMode(mode);
}

export function allowsEverything(approve: Approve): boolean {
  if (typeof approve === "string") return approve === "all";
  return approve.allow?.includes("all") === true && !approve.deny?.length;
}

/** It reports the call of an MCP tool as a command. */
export function readCodexCall({ input }: ToolCall, { meta }: ToolCallWire): Partial<ToolCall> | undefined {
  const [server, tool] = [textAt(input, "server"), textAt(input, "tool")];
  if (meta.is_mcp_tool_call !== true || server === undefined || tool === undefined) return undefined;
  return { mcp: { server, tool, input: fieldsOf(input).arguments } };
}

export function readCodexPermission(request: PermissionWire): PermissionReading | undefined {
  const approve = "implement_plan";
  if (!request.options.some(({ id }) => id === approve)) return undefined;
  return planFromPermission(request, { plan: textAt(request.call.input, "plan"), approve });
}
