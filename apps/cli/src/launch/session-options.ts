import { type Approve, checkApprove, type SessionOptions } from "@rollcall/acp-client";
import type { Setup } from "@rollcall/acp-host/setup";

export interface SessionFlags {
  approve?: "none" | "reads" | "edits" | "all";
  allow?: string[];
  deny?: string[];
  model?: string;
  mode?: string;
  effort?: string;
  instructions?: string;
  mcpConfig?: string;
  endpoint?: string;
}

/** What the flags and the config ask of a session, as plain data. Its workspace is the agent's own. */
export async function sessionOptions(flags: SessionFlags, setup: Setup): Promise<SessionOptions> {
  const { model, mode, effort, instructions, mcpConfig, endpoint } = flags;
  const approve = combineApproval(flags, setup.defaults.approve);
  checkApprove(approve);
  const mcpServers =
    mcpConfig === undefined ? undefined : await (await import("./mcp-config.js")).readMcpConfig(mcpConfig);
  // An endpoint's model is part of the launch, and the session may know it by another name.
  return {
    approve,
    model: endpoint === undefined ? model : undefined,
    mode,
    effort,
    instructions,
    mcpServers,
  };
}

/** `--approve` replaces what the config allows, and rules add to that. What the config denies stays denied. */
function combineApproval(flags: SessionFlags, configured: Approve = "reads"): Approve {
  const base = typeof configured === "string" ? { allow: [configured], deny: [] } : configured;
  const level = flags.approve ? [flags.approve] : (base.allow ?? []);
  const deny = [...(base.deny ?? []), ...(flags.deny ?? [])];
  if (deny.length === 0 && !flags.allow) return flags.approve ?? configured;
  return { allow: [...level.filter((rule) => rule !== "none"), ...(flags.allow ?? [])], deny };
}
