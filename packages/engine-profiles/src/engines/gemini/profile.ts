import { enterAskingMode } from "../../approval/asking-mode.js";
import { readOnlyCommands } from "../../approval/read-only-commands.js";
import type { EngineProfile } from "../../profile.js";
import { mainModel } from "../../usage.js";
import { geminiVariables, launchGemini } from "./launch.js";
import { readGeminiPermission } from "./plan.js";
import { geminiRecipe } from "./recipe.js";
import { geminiSandbox } from "./sandbox.js";
import { readGeminiFailure, readGeminiRetry, readGeminiUsage } from "./turns.js";
import { readGeminiCall, readGeminiNotice } from "./wire.js";

export const gemini: EngineProfile = {
  id: "gemini",
  label: "Gemini CLI",
  registryId: "gemini",
  command: "gemini",
  args: ["--acp"],
  source: "measured",
  reports: { tokens: "during-turn", cost: "never" },
  protectedPaths: [".gemini"],
  capabilities: {
    loadSession: true,
    promptImage: true,
    promptAudio: true,
    embeddedContext: true,
    mcpHttp: true,
    mcpSse: true,
  },
  install: { command: "npm install -g @google/gemini-cli", npmPackage: "@google/gemini-cli" },
  passEnv: geminiVariables,
  // It reads a file before it creates it, and fails on any error from the bridge.
  bridges: { files: false },
  takes: { apiKey: true, apis: ["generate-content"] },
  launch: launchGemini,
  recipe: geminiRecipe,
  sandbox: geminiSandbox,
  limits: [
    { id: "no-subagents", text: "In the mode in which it asks, it refuses to start a subagent." },
    {
      id: "no-mcp-input",
      text: "It does not report the input of an MCP tool's call.",
    },
    {
      id: "unasked-commands",
      text: "It runs commands that it takes to be read-only, such as `ls`, unasked.",
    },
    { id: "no-read-output", text: "It does not report the text of a file that it read." },
    {
      id: "workspace-only",
      text: "Its file tools refuse a path outside the workspace, whatever the policy allows.",
    },
    {
      id: "trusted-folders",
      text: "In a folder that it has not been told to trust, it starts no MCP server, so a session that has one is refused.",
    },
  ],
  dialect: {
    readsUnasked: true,
    readOnlyCommands,
    // No `authMethods`: each rewrites the user's settings, and can delete their stored login.
    loginCommand: "gemini",
    hidesMcpFailures: ["stdio", "http", "sse"],
    runsInBackground: ({ output }) => output?.startsWith("Command moved to background") ?? false,
    // For a host that turns the file bridge on.
    missingFileIsEmpty: true,
    takesLinksAsPaths: true,
    embedsPdf: true,
    applyApproval: (session) => enterAskingMode(session),
    readToolCall: readGeminiCall,
    readPermission: readGeminiPermission,
    readUpdateNotice: readGeminiRetry,
    readFailure: readGeminiFailure,
    readUsage: readGeminiUsage,
    readModel: mainModel,
    readNotice: readGeminiNotice,
  },
};
