import type { EngineProfile } from "../../profile.js";
import { copilotVariables, launchCopilot } from "./launch.js";
import { copilotRecipe } from "./recipe.js";
import { applyCopilotApproval, refuseStdioServers, selectInCopilot } from "./settings.js";
import { readCopilotCall, readCopilotFailure, readCopilotNotice } from "./wire.js";

export const copilot: EngineProfile = {
  id: "copilot",
  label: "GitHub Copilot",
  command: "copilot",
  args: ["--acp"],
  source: "measured",
  reports: { tokens: "during-turn", cost: "never" },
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
  limits: [
    { id: "any-model", text: "With an endpoint it lists no models, and sends any name that it is given." },
    {
      id: "no-stdio-mcp",
      text: "It ignores a session's stdio MCP servers, so they are refused. HTTP and SSE work.",
    },
    {
      id: "broken-embeddedContext",
      text: "It gives the model the path of an embedded resource, and not its text.",
    },
    {
      id: "errors-as-text",
      text: "It reports a failure as message text, so an answer's chunk that starts with `Error: ` is taken for one.",
    },
  ],
  dialect: {
    loginCommand: "copilot login",
    hidesMcpFailures: ["http", "sse"],
    usage: "cumulative",
    sessionMeta: refuseStdioServers,
    applyApproval: applyCopilotApproval,
    select: selectInCopilot,
    readToolCall: readCopilotCall,
    readNotice: readCopilotNotice,
    readFailure: (_result, { errors }) => readCopilotFailure(errors),
  },
};
