import type {
  Dialect,
  Notice,
  PermissionReading,
  PermissionWire,
  ToolCall,
  ToolCallWire,
} from "@rollcall/acp-client";
import { textAt } from "@rollcall/helpers";
import { planFromPermission } from "../../questions/plan-permission.js";

/** Its content is dressed for display: a read in a numbered code block, a failed command under its exit code. */
export function readClaudeCall(
  call: ToolCall,
  { meta, previous }: ToolCallWire,
): Partial<ToolCall> | undefined {
  const server = textAt(meta, "claudeCode", "mcpServer", "name") ?? previous?.mcp?.server;
  // Its request names the server, which the tool's name alone can leave in doubt.
  const tool = server && call.name?.slice(`mcp__${server}__`.length);
  if (server && tool && call.name?.startsWith("__", `mcp__${server}`.length))
    return { mcp: { server, tool } };
  if (call.name === "Read" && call.status !== "failed") {
    // Over v1 the plain text comes one update ahead of the numbered one. Over v2 it never comes.
    const plain = textAt(meta, "claudeCode", "toolResponse", "file", "content") ?? previous?.output;
    return { output: plain ?? call.output?.replace(/^\d+\t/gm, "") };
  }
  if (call.exitCode) return { output: call.output?.replace(/^Exit code \d+\n?/, "") };
  return undefined;
}

export function readClaudePermission(request: PermissionWire): PermissionReading | undefined {
  const approve = "exit-plan-default";
  if (!request.options.some(({ id }) => id === approve)) return undefined;
  return {
    ...planFromPermission(request, { plan: textAt(request.call.input, "plan"), approve }),
    // Over v2 it leaves plan mode without a word.
    respond: ({ plan: [optionId = "reject"] = [] }) => ({
      optionId,
      mode: optionId === approve ? "default" : undefined,
    }),
  };
}

/** A provider's error comes as message text, just before the turn fails. */
export function readClaudeNotice(text: string): Notice | undefined {
  const isError = /^(?:Failed to authenticate\. )?API Error: (?:\d{3} |Request rejected|Connection )/.test(
    text,
  );
  return isError ? { level: "error", text } : undefined;
}

/** It also moves a command there by itself, when that runs past its time limit. */
export function runsInClaudesBackground({ kind, output = "" }: ToolCall): boolean {
  return kind === "execute" && /^Command [^\n]{0,100}background(ed by user)? (with |\()ID: /.test(output);
}

/** A version without `auth/status` says who is logged in soon after it starts, unless that takes it five seconds. */
export const isClaudeLoggedOut: NonNullable<Dialect["isLoggedOut"]> = async (_session, notified) => {
  const kind = textAt(await notified("_auth/status_update"), "authStatus", "kind");
  return kind === undefined ? undefined : kind === "none";
};
