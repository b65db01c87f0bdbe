import type { EngineProfile } from "../../profile.js";
import { launchVariant, ownVariables } from "./launch.js";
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
  reports: { tokens: "after-turn", cost: "after-turn" },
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
  // It writes each file itself, so the bridge would write it a second time.
  bridges: { files: false },
  takes: { apiKey: true, apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: (context) => launchVariant(variant, context),
  recipe: opencodeRecipe,
  sandbox: opencodeSandbox,
  limits: [
    {
      id: "no-provider-status",
      text: "It leaves a provider's HTTP status out of its errors, so a refused key and `retryable` are known only from the provider's own words.",
    },
    {
      id: "unasked-redirections",
      text: "It runs a shell line that names no command unasked, such as `> file`, which empties that file.",
    },
    {
      id: "no-subagents",
      text: "It does not forward a subagent's permission request and waits for ever, so its `task` tool is off.",
    },
    { id: "partial-usage", text: "A turn's usage counts only the last model request of that turn." },
    {
      id: "unnamed-401",
      text: "It leaves out a provider's HTTP status, so a 401 is `auth-required` only if its message says 401.",
    },
  ],
  dialect: {
    asksBeforeInput: true,
    commandFolderKeys: ["workdir"],
    loginCommand: "opencode auth login",
    hidesMcpFailures: ["stdio", "http", "sse"],
    steering: { by: "prompt" },
    readToolCall: readOpencodeCall,
  },
};
