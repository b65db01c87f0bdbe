import { readOnlyCommands } from "../../approval/read-only-commands.js";
import type { EngineProfile } from "../../profile.js";
import { copilotVariables, launchCopilot } from "./launch.js";
import { copilotRecipe } from "./recipe.js";
import { copilotSandbox } from "./sandbox.js";
import { applyCopilotApproval, refuseStdioServers, selectInCopilot } from "./settings.js";
import { readCopilotSubagent } from "./subagents.js";
import { readCopilotCall, readCopilotFailure, readCopilotNotice } from "./wire.js";

export const copilot: EngineProfile = {
  id: "copilot",
  label: "GitHub Copilot",
  registryId: "github-copilot-cli",
  command: "copilot",
  args: ["--acp"],
  source: "measured",
  reports: { tokens: "during-turn", cost: "never" },
  protectedPaths: [
    ".copilot",
    ".github/agents",
    ".github/copilot",
    ".github/extensions",
    ".github/hooks",
    ".github/lsp.json",
    ".github/mcp.json",
  ],
  capabilities: {
    loadSession: true,
    list: true,
    close: true,
    promptImage: true,
    mcpHttp: true,
    mcpSse: true,
  },
  install: { command: "npm install -g @github/copilot", npmPackage: "@github/copilot" },
  // With either of these, it would not ask.
  env: { COPILOT_ALLOW_ALL: undefined, COPILOT_ASSISTED_APPROVAL: undefined },
  passEnv: copilotVariables,
  takes: { apiKey: true, apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: launchCopilot,
  recipe: copilotRecipe,
  sandbox: copilotSandbox,
  limits: [
    {
      id: "unasked-mcp",
      text: "It calls an MCP tool that its server marks as read-only without asking.",
    },
    {
      id: "unnamed-mcp-server",
      text: "It does not name the server of an MCP call whose input has a `description`, so only `mcp:*/TOOL` or `mcp` allows such a call.",
    },
    { id: "any-model", text: "With an endpoint it lists no models, and sends any name that it is given." },
    {
      id: "no-stdio-mcp",
      text: "It ignores a session's stdio MCP servers, so they are refused. HTTP and SSE work.",
    },
    {
      id: "notices-as-text",
      text: "It sends its notices as message text, so an answer's chunk that starts with `Info: ` or `Warning: ` is shown as one.",
    },
  ],
  dialect: {
    readsUnasked: true,
    subagentsAsk: true,
    commandFolderKeys: [],
    readOnlyCommands,
    loginCommand: "copilot login",
    hidesMcpFailures: ["http", "sse"],
    usage: "cumulative",
    dropsResourceText: true,
    sessionMeta: refuseStdioServers,
    applyApproval: applyCopilotApproval,
    select: selectInCopilot,
    readSubagent: readCopilotSubagent,
    readToolCall: readCopilotCall,
    readNotice: readCopilotNotice,
    readFailure: (_result, { errors }) => readCopilotFailure(errors),
  },
};
