import { valueAt } from "@rollcall/helpers";
import { readOnlyCommands } from "../../approval/read-only-commands.js";
import type { EngineProfile } from "../../profile.js";
import { mainModel } from "../../usage.js";
import { allowsEverything, applyCodexApproval, readCodexCall, readCodexPermission } from "./approval.js";
import { codexVariables, launchCodex } from "./launch.js";
import { codexRecipe } from "./recipe.js";
import { codexSandbox } from "./sandbox.js";
import { readCodexFailure, readMcpStartup } from "./turns.js";

export const codex: EngineProfile = {
  id: "codex",
  label: "Codex",
  registryId: "codex-acp",
  command: "codex-acp",
  source: "measured",
  reports: { tokens: "during-turn", cost: "never" },
  protectedPaths: [".codex"],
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
  },
  install: {
    command: "npm install -g @agentclientprotocol/codex-acp",
    npmPackage: "@agentclientprotocol/codex-acp",
  },
  // Each suggestion costs a model request after the turn.
  env: { CODEX_ACP_PROMPT_SUGGESTIONS: "false" },
  passEnv: codexVariables,
  takes: { apiKey: true, apis: ["responses"] },
  launch: launchCodex,
  recipe: codexRecipe,
  sandbox: codexSandbox,
  limits: [
    {
      id: "unasked-mcp",
      text: "It calls an MCP tool that its server marks as read-only without asking.",
    },
    {
      id: "unasked-commands",
      text: "It runs commands unasked in its own sandbox, where they can read but cannot write or reach the network.",
    },
    { id: "loses-output", text: "It can leave out the first line of a command's output." },
  ],
  dialect: {
    readsUnasked: true,
    subagentsAsk: true,
    readOnlyCommands,
    readToolCall: readCodexCall,
    // No `authMethods`: its `api-key` method stores the key in the user's home.
    loginCommand: "codex-acp cli login",
    readFailure: readCodexFailure,
    readModel: mainModel,
    spendsUncounted: ({ input }) => valueAt(input, "senderThreadId") !== undefined,
    readUpdateNotice: readMcpStartup,
    // A command that it has stopped waiting for is left open.
    runsInBackground: ({ kind, status }) => kind === "execute" && status === "in_progress",
    otherFieldSuffix: "_note",
    applyApproval: applyCodexApproval,
    stopsAskingUnder: allowsEverything,
    readPermission: readCodexPermission,
    // Over v2 a refused key comes as message text, just before the turn fails.
    readNotice: (text) => (text === "Authentication required" ? { level: "error", text } : undefined),
  },
};
