import { textAt, valueAt, withoutUndefined } from "@rollcall/helpers";
import { confirmDefaultMode } from "../../approval/default-mode.js";
import { readOnlyCommands } from "../../approval/read-only-commands.js";
import type { EngineProfile } from "../../profile.js";
import { grokVariables, launchGrok } from "./launch.js";
import { askUserQuestion, exitPlanMode } from "./questions.js";
import { grokRecipe } from "./recipe.js";
import { grokSandbox } from "./sandbox.js";
import { reportSubagent } from "./subagents.js";
import { readToolCall } from "./tool-calls.js";
import { countResponse, endTurn, readFailure, readUsage, showMcpFailure, showRetries } from "./turns.js";

export const grok: EngineProfile = {
  id: "grok",
  label: "Grok Build",
  registryId: "grok-build",
  command: "grok",
  args: ["agent", "stdio"],
  source: "measured",
  reports: { tokens: "during-turn", cost: "never", requests: true },
  protectedPaths: [".grok"],
  capabilities: {
    loadSession: true,
    resume: true,
    list: true,
    close: true,
    promptImage: true,
    embeddedContext: true,
    mcpHttp: true,
    unadvertised: [{ capability: "promptImage", from: "1.0.0" }],
  },
  install: {
    command: "npm install -g --allow-scripts=@xai-official/grok @xai-official/grok",
    npmPackage: "@xai-official/grok",
    dirs: ["~/.grok/bin"],
  },
  passEnv: grokVariables,
  limits: [
    {
      id: "half-answers",
      text: "It accepts half an answer if a provider ends its stream early with no error. Rollcall fails that turn, because the token count is missing. It cannot tell with a provider that never sends a count, or in the first answer on your own login.",
    },
    {
      id: "unasked-commands",
      text: "It runs `touch`, `mkdir` and the commands that it deems read-only without asking, even in plan mode. Only the terminal bridge puts those to the policy.",
    },
    {
      id: "broken-mcpSse",
      text: "It advertises MCP over SSE, but speaks streamable HTTP to such a server, so one is refused.",
    },
    {
      id: "fixed-instructions",
      text: "A session keeps its first instructions. Those given on a load or a resume are added ahead of the next prompt.",
    },
    { id: "small-images", text: "It drops an image of less than 8 by 8 pixels." },
  ],
  takes: { apiKey: true, apis: ["chat-completions"], needsModel: true },
  launch: launchGrok,
  recipe: grokRecipe,
  sandbox: grokSandbox,
  dialect: {
    subagentsAsk: true,
    commandFolderKeys: [],
    commandVariables: ["GROK_SESSION_ID"],
    readOnlyCommands,
    authMethods: ["cached_token", "xai.api_key"],
    loginCommand: "grok login",
    // It reports a server that fails its handshake, but not one whose command is missing.
    hidesMcpFailures: ["stdio"],
    runsInBackground: ({ output }) => /^Background task \S+ started/.test(output ?? ""),
    modes: [
      { id: "default", name: "Default", description: "Asks before edits and most commands" },
      { id: "plan", name: "Plan", description: "Writes a plan for review, and edits nothing else" },
    ],
    steering: {
      by: "request",
      method: "_x.ai/interject",
      params: (text) => ({ text }),
      wasInjected: (result) => textAt(result, "result", "status") === "queued",
    },
    wrapsConfigValue: true,
    nativeInstructions: "new",
    broken: ["mcpSse"],
    // The user's settings may turn on a mode in which Grok never asks.
    sessionMeta: ({ instructions }) => ({ yoloMode: false, autoMode: false, rules: instructions }),
    promptMeta: (promptId, options) => ({ promptId, ...withoutUndefined(options ?? {}) }),
    readOutput: (raw) => valueAt(raw, "_meta", "structuredOutput"),
    readVersion: (raw) => textAt(raw, "_meta", "agentVersion"),
    applyApproval: confirmDefaultMode,
    readToolCall,
    readUsage,
    readModel: (_id, raw) => textAt(raw, "_meta", "modelId"),
    readFailure,
    requests: { "_x.ai/ask_user_question": askUserQuestion, "_x.ai/exit_plan_mode": exitPlanMode },
    notifications: {
      "_x.ai/session_notification"(params, context) {
        showRetries(params, context);
        countResponse(params, context);
        reportSubagent(params, context);
      },
      "_x.ai/session/prompt_complete": endTurn,
      "_x.ai/mcp/server_status": showMcpFailure,
    },
  },
};
