import { textAt } from "@rollcall/helpers";
import { enterAskingMode } from "../../approval/asking-mode.js";
import { warnOfOverruledMode } from "../../approval/overruled-mode.js";
import type { EngineProfile } from "../../profile.js";
import { startedByCall } from "../../subagents.js";
import { mainModel } from "../../usage.js";
import { claudeVariables, launchClaude } from "./launch.js";
import { claudeRecipe } from "./recipe.js";
import { claudeSandbox } from "./sandbox.js";
import { claudeSessionMeta } from "./session-meta.js";
import {
  isClaudeLoggedOut,
  readClaudeCall,
  readClaudeNotice,
  readClaudePermission,
  runsInClaudesBackground,
} from "./wire.js";

export const claude: EngineProfile = {
  id: "claude",
  label: "Claude Code",
  registryId: "claude-acp",
  command: "claude-agent-acp",
  source: "measured",
  reports: { tokens: "during-turn", cost: "after-turn" },
  protectedPaths: [".claude", ".claude.json"],
  capabilities: {
    fork: true,
    loadSession: true,
    resume: true,
    list: true,
    close: true,
    delete: true,
    promptImage: true,
    embeddedContext: true,
    mcpHttp: true,
    mcpSse: true,
  },
  install: {
    command: "npm install -g @agentclientprotocol/claude-agent-acp",
    npmPackage: "@agentclientprotocol/claude-agent-acp",
    minNode: "22.0.0",
  },
  env: {
    // Inherited from a host that itself runs under Claude Code, it makes some versions refuse every session.
    CLAUDECODE: undefined,
    // Otherwise a `cd` lasts into the next command, whose request does not say where it runs.
    CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
  },
  passEnv: claudeVariables,
  takes: { apiKey: true, apis: ["messages"] },
  launch: launchClaude,
  recipe: claudeRecipe,
  sandbox: claudeSandbox,
  clearCommands: ["clear", "reset", "new"],
  dialect: {
    subagentsAsk: true,
    commandFolderKeys: [],
    loginCommand: "claude-agent-acp --cli auth login",
    isLoggedOut: isClaudeLoggedOut,
    runsInBackground: runsInClaudesBackground,
    // Only for a client that announces this does it report a command's exit code.
    clientMeta: { terminal_output: true },
    otherFieldSuffix: "_custom",
    sessionMeta: claudeSessionMeta,
    applyApproval: (session) => enterAskingMode(session),
    // The rules that make it ask win over these modes.
    checkSettings: (settings) =>
      warnOfOverruledMode(settings, { acceptEdits: "edits", auto: "all", bypassPermissions: "all" }),
    readOutput: (_, { toolCalls }) => toolCalls.findLast(({ name }) => name === "StructuredOutput")?.input,
    readSubagent: (update) => startedByCall(textAt(update, "_meta", "claudeCode", "parentToolUseId")),
    readToolCall: readClaudeCall,
    readPermission: readClaudePermission,
    readNotice: readClaudeNotice,
    readModel: mainModel,
    spendsUncounted: ({ name }) => name === "Agent" || name === "Task",
  },
};
