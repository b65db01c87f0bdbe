import { RollcallError } from "@rollcall/acp-transport";
import type { EngineProfile, LaunchContext, LaunchSettings } from "../../profile.js";
import { requireAsking } from "./approval.js";
import { modelId } from "./models.js";
import { readPermission, readToolCall } from "./tool-calls.js";

export const minimax: EngineProfile = {
  id: "minimax",
  label: "MiniMax Code",
  registryId: "minimax-code",
  command: "mcode",
  args: ["acp"],
  source: "documented",
  protectedPaths: [".minimax", ".minimax-code"],
  capabilities: {
    fork: true,
    loadSession: true,
    resume: true,
    list: true,
    close: true,
    promptImage: true,
    mcpHttp: true,
    mcpSse: true,
  },
  install: {
    command: "npm install -g @minimax-ai/code",
    npmPackage: "@minimax-ai/code",
    dirs: ["~/.minimax-code/bin", "~/.minimax-code"],
    minNode: "22.19.0",
  },
  passEnv: ["MCODE_*"],
  // It says nothing for up to ten minutes while it waits for its background work.
  timeouts: { idleMs: 15 * 60_000 },
  limits: [
    {
      id: "saved-permission-mode",
      text: "Before 0.8.0 it may save a change of permission mode to the user's settings, so the mode is left alone, and a session that would not ask is refused unless everything is approved.",
    },
  ],
  // So that a key set for the whole shell is refused, and not passed over for the stored login.
  takes: { apiKey: true },
  launch: refuseKey,
  // No `authMethods`: each of them also picks a region, and saves it.
  dialect: {
    loginCommand: "mcode login",
    keyHint: "It cannot be handed the key in ROLLCALL_API_KEY.",
    mayNeedVariable: () => false,
    otherFieldSuffix: "__other",
    applyApproval: requireAsking,
    select: ({ setting, value, session }, send) =>
      send(setting === "model" ? modelId(value, session.models) : value),
    readToolCall,
    readPermission,
  },
};

/** It uses `MCODE_PROVIDER_API_KEY` only on `authenticate`, which saves the key and a region for all later runs. */
function refuseKey({ apiKey }: LaunchContext): LaunchSettings {
  if (!apiKey) return {};
  const message = "MiniMax Code takes a key only by saving it in your settings, in place of your login";
  throw new RollcallError("unsupported", message, {
    engine: "MiniMax Code",
    hint: "Unset ROLLCALL_API_KEY (the apiKey option), and log in with: mcode login",
  });
}
