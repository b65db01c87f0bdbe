import type { EngineProfile } from "../../profile.js";
import { modelAfterProvider } from "../../usage.js";
import { launchVariant, ownVariables } from "./launch.js";
import { pluginDialect } from "./plugin.js";
import { opencodeRecipe } from "./recipe.js";
import { opencodeSandbox } from "./sandbox.js";
import type { Variant } from "./variant.js";
import { readOpencodeCall } from "./wire.js";

const variant: Variant = {
  label: "OpenCode",
  command: "opencode",
  prefix: "OPENCODE",
  fileNames: ["opencode.json", "opencode.jsonc"],
  folders: [".opencode"],
  ownProviders: ["opencode", "opencode-go"],
  defaultAgent: "build",
};

export const opencode: EngineProfile = {
  id: "opencode",
  label: "OpenCode",
  registryId: "opencode",
  command: "opencode",
  args: ["acp"],
  source: "measured",
  reports: { tokens: "during-turn", cost: "after-turn", requests: true },
  protectedPaths: [".opencode", "opencode.json", "opencode.jsonc", "~/.config/opencode"],
  capabilities: {
    fork: true,
    loadSession: true,
    resume: true,
    list: true,
    close: true,
    promptImage: true,
    embeddedContext: true,
    mcpHttp: true,
    mcpSse: true,
  },
  install: {
    command: "npm install -g --allow-scripts=opencode-ai opencode-ai",
    npmPackage: "opencode-ai",
    dirs: ["~/.opencode/bin"],
  },
  passEnv: ownVariables(variant),
  // Its first start in a home installs a package.
  timeouts: { initializeMs: 90_000 },
  // It writes each file itself, so the bridge would write it a second time.
  bridges: { files: false },
  takes: { apiKey: true, apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: (context) => launchVariant(variant, context),
  recipe: opencodeRecipe,
  sandbox: opencodeSandbox,
  limits: [
    {
      id: "no-subagents",
      text: "It does not forward a subagent's permission request and waits for ever, so its `task` tool is off.",
    },
  ],
  dialect: {
    ...pluginDialect,
    // Each copy that starts in a new home tries to create the same database.
    startCollision: /Failed query|database is locked/,
    readModel: modelAfterProvider,
    asksBeforeInput: true,
    commandFolderKeys: ["workdir"],
    loginCommand: "opencode auth login",
    hidesMcpFailures: ["stdio", "http", "sse"],
    steering: { by: "prompt" },
    readToolCall: readOpencodeCall,
  },
};
