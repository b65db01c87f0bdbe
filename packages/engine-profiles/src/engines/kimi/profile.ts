import { confirmDefaultMode } from "../../approval/default-mode.js";
import { backgroundFlag } from "../../background-flag.js";
import type { EngineProfile } from "../../profile.js";
import { kimiVariables, launchKimi } from "./launch.js";
import { checkMode, selectSetting } from "./modes.js";
import { readPermission } from "./permissions.js";
import { kimiRecipe } from "./recipe.js";
import { kimiSandbox } from "./sandbox.js";
import { readToolCall } from "./tool-calls.js";
import { logHint, readFailure, readNotice } from "./turns.js";

export const kimi: EngineProfile = {
  id: "kimi",
  label: "Kimi Code",
  command: "kimi",
  args: ["acp"],
  source: "measured",
  reports: { tokens: "during-turn", cost: "never", requests: true },
  protectedPaths: [".kimi-code", ".kimi"],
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
    command: "npm install -g --allow-scripts=@moonshot-ai/kimi-code @moonshot-ai/kimi-code",
    npmPackage: "@moonshot-ai/kimi-code",
    dirs: ["~/.kimi-code/bin"],
    minNode: "22.19.0",
  },
  passEnv: kimiVariables,
  limits: [
    {
      id: "unasked-edits",
      text: "In a git work tree it writes inside the workspace without asking. Only the file bridge puts those writes to the policy, and it may create their folders first.",
    },
    {
      id: "silent-failures",
      text: "It does not report a provider's failures, retries or tokens. Rollcall reads them from the session's own files, and misses them if those are on another disk.",
    },
  ],
  takes: { apiKey: true, apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: launchKimi,
  recipe: kimiRecipe,
  sandbox: kimiSandbox,
  dialect: {
    subagentsAsk: true,
    commandsUseBridge: true,
    commandFolderKeys: ["cwd"],
    loginCommand: "kimi login",
    hidesMcpFailures: ["stdio", "http", "sse"],
    runsInBackground: backgroundFlag("run_in_background"),
    logHint,
    editsUnasked: true,
    applyApproval: confirmDefaultMode,
    select: selectSetting,
    checkSettings: checkMode,
    readToolCall,
    readPermission,
    readNotice,
    readFailure,
  },
};
