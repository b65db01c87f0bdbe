import type { TurnUsage } from "@rollcall/acp-client";
import { fieldsOf, textAt, valueAt } from "@rollcall/helpers";
import type { EngineProfile } from "../../profile.js";
import { launchMinimax, minimaxVariables } from "./launch.js";
import { minimaxRecipe } from "./recipe.js";
import { minimaxSandbox } from "./sandbox.js";
import { readPermission, readToolCall } from "./tool-calls.js";

/** It says when a request's tokens are missing from the turn's. */
function readUsage(end: unknown): TurnUsage | undefined {
  if (valueAt(end, "_meta", "minimax-code/turn", "usageIncomplete") !== true) return undefined;
  const counts = Object.entries(fieldsOf(valueAt(end, "usage"))).filter(
    ([, count]) => typeof count === "number",
  );
  return counts.length > 0 ? { ...Object.fromEntries(counts), partial: true } : undefined;
}

export const minimax: EngineProfile = {
  id: "minimax",
  label: "MiniMax Code",
  registryId: "minimax-code",
  command: "mcode",
  // Without the flag its model writes programs that call the tools, and is offered no tool itself.
  args: ["acp", "--no-ptc"],
  source: "measured",
  reports: { tokens: "after-turn", cost: "never" },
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
    command: "npm install -g --allow-scripts=@minimax-ai/code,better-sqlite3 @minimax-ai/code",
    npmPackage: "@minimax-ai/code",
    dirs: ["~/.minimax-code/bin", "~/.minimax-code"],
    minNode: "22.19.0",
  },
  passEnv: minimaxVariables,
  // Its first start sets up a database. It says nothing for up to ten minutes while it waits for background work.
  timeouts: { initializeMs: 90_000, idleMs: 15 * 60_000 },
  limits: [
    {
      id: "unasked-subagent-edits",
      text: "With your own settings its subagents do not ask, so starting one needs the rule `execute`.",
    },
    {
      id: "hidden-subagent-calls",
      text: "A subagent's calls are known only from its permission requests.",
    },
    {
      id: "repository-servers",
      text: "It runs the commands in a workspace's `.mcp.json` unasked, so a prompt is refused unless the policy allows those servers.",
    },
    {
      id: "slow-failures",
      text: "It retries a provider's 404, 429 or 500 ten times, which can take three minutes. Each retry is a `notice`.",
    },
    {
      id: "tool-timeout",
      text: "It gives up on a call of a session's MCP tool after two minutes, and has no setting for that.",
    },
    {
      id: "assumed-context",
      text: "It takes the context of a custom model to be 512,000 tokens, unless your settings give it a `limit`.",
    },
  ],
  takes: { apiKey: true, apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: launchMinimax,
  recipe: minimaxRecipe,
  sandbox: minimaxSandbox,
  clearCommands: ["new"],
  // No `authMethods`: each of them also picks a region, and saves it.
  dialect: {
    loginCommand: "mcode login",
    commandFolderKeys: [],
    otherFieldSuffix: "__other",
    hidesMcpFailures: ["stdio", "http", "sse"],
    steering: {
      by: "request",
      method: "mcode/session/steer",
      params: (text) => ({ text }),
      wasInjected: (result) => textAt(result, "mode") === "steered",
    },
    readModel: (id, end) =>
      textAt(end, "_meta", "minimax-code/turn", "model", "modelId") ?? id?.replace(/^[^/]*\/|#.*/g, ""),
    readUsage,
    spendsUncounted: ({ name }) => name === "task" || name === "task_append",
    readToolCall,
    readPermission,
  },
};
