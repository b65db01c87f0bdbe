import { textAt } from "@rollcall/helpers";
import { enterAskingMode } from "../../approval/asking-mode.js";
import { readOnlyCommands } from "../../approval/read-only-commands.js";
import { backgroundFlag } from "../../background-flag.js";
import type { EngineProfile } from "../../profile.js";
import { startedByCall } from "../../subagents.js";
import { launchQwen, qwenVariables } from "./launch.js";
import { readQwenPermission } from "./questions.js";
import { qwenRecipe } from "./recipe.js";
import { qwenSandbox } from "./sandbox.js";
import { findFailedQwenServers, readQwenCall, reportQwenMode } from "./wire.js";

export const qwen: EngineProfile = {
  id: "qwen",
  label: "Qwen Code",
  registryId: "qwen-code",
  command: "qwen",
  args: ["--acp"],
  source: "measured",
  reports: { tokens: "during-turn", cost: "never", requests: true },
  protectedPaths: [".qwen"],
  capabilities: {
    loadSession: true,
    resume: true,
    list: true,
    promptImage: true,
    promptAudio: true,
    embeddedContext: true,
    mcpHttp: true,
    mcpSse: true,
  },
  install: {
    command: "npm install -g @qwen-code/qwen-code",
    npmPackage: "@qwen-code/qwen-code",
    minNode: "22.0.0",
  },
  // Without this it connects to MCP servers in the background, and the first turn can lack their tools.
  env: { QWEN_CODE_LEGACY_MCP_BLOCKING: "1" },
  passEnv: qwenVariables,
  // It sends every path to the bridge, which would refuse one outside the workspace that the policy allowed.
  bridges: { files: false },
  takes: { apiKey: true, apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: launchQwen,
  recipe: qwenRecipe,
  sandbox: qwenSandbox,
  limits: [
    {
      id: "unasked-subagent-edits",
      text: "Its subagents edit files without asking, so starting one needs the rule `execute`.",
    },
    {
      id: "unasked-commands",
      text: "It runs commands that it takes to be read-only, such as `ls`, unasked.",
    },
  ],
  clearCommands: ["clear", "reset", "new"],
  dialect: {
    readsUnasked: true,
    commandFolderKeys: ["directory"],
    readOnlyCommands,
    // No `authMethods`: each rewrites the user's settings.
    loginCommand: "qwen",
    hidesMcpFailures: ["stdio", "http", "sse"],
    findFailedServers: findFailedQwenServers,
    runsInBackground: backgroundFlag("is_background"),
    usage: "chunks",
    // An id is `MODEL(PROVIDER)`, or for an endpoint `$runtime|PROVIDER|MODEL(PROVIDER)`.
    readModel: (id) => id?.replace(/^\$runtime\|[^|]*\||\([\w-]+\)$/g, ""),
    steering: { by: "poll", method: "craft/drainMidTurnQueue", answer: (messages) => ({ messages }) },
    takesLinksAsPaths: true,
    embedsPdf: true,
    readSubagent: (update) => startedByCall(textAt(update, "_meta", "parentToolCallId")),
    applyApproval: (session) => enterAskingMode(session),
    readToolCall: readQwenCall,
    readPermission: readQwenPermission,
    notifications: { "qwen/notify/session/mode-update": reportQwenMode },
  },
};
