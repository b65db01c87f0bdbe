import { modelVendorHosts, modelVendorKeys } from "../../launch/provider-variables.js";
import type { EngineProfile } from "../../profile.js";
import { refuseMcpServers } from "../../refuse-mcp.js";
import { modelAfterProvider } from "../../usage.js";
import { launchPi } from "./launch.js";
import { piRecipe } from "./recipe.js";
import { readPiCall, readPiFailure, readPiNotice, readPiPermission } from "./wire.js";

export const pi: EngineProfile = {
  id: "pi",
  label: "pi",
  registryId: "pi-acp",
  command: "pi-acp",
  source: "measured",
  reports: { tokens: "during-turn", cost: "never", requests: true },
  protectedPaths: [".pi", "~/.pi"],
  capabilities: { loadSession: true, list: true, delete: true, promptImage: true, embeddedContext: true },
  install: {
    command: "npm install -g pi-acp @earendil-works/pi-coding-agent",
    npmPackage: "pi-acp",
    minNode: "22.19",
  },
  // It takes an embedded resource in any case, but only says so with this.
  env: { PI_ACP_ENABLE_EMBEDDED_CONTEXT: "true" },
  passEnv: modelVendorKeys,
  takes: { apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: launchPi,
  recipe: piRecipe,
  sandbox: {
    folders: [
      {
        paths: ["$PI_CODING_AGENT_DIR", "~/.pi/agent"],
        protect: [
          "settings.json",
          "models.json",
          "mcp.json",
          "trust.json",
          "bin/",
          "extensions/",
          "git/",
          "npm/",
          "skills/",
        ],
        defaults: {
          "settings.json": "{}\n",
          "models.json": '{ "providers": {} }\n',
          "mcp.json": "{}\n",
          "trust.json": "{}\n",
        },
      },
      { paths: ["~/.pi/pi-acp"] },
    ],
    hosts: modelVendorHosts,
    quietHosts: ["pi.dev"],
  },
  limits: [
    {
      id: "no-mcp",
      text: "It does not start a session's MCP servers, so they are refused, and so are a task's tools.",
    },
    { id: "no-subagents", text: "It has no subagents." },
    {
      id: "one-turn-at-a-time",
      text: "Opening a session would end a turn that is running in another session of the same process, so it is refused.",
    },
  ],
  dialect: {
    loginCommand: "pi-acp --terminal-login",
    sessionMeta: refuseMcpServers("pi"),
    opensOnlyWhenIdle: true,
    readToolCall: readPiCall,
    readPermission: readPiPermission,
    readUpdateNotice: readPiNotice,
    readFailure: readPiFailure,
    readModel: modelAfterProvider,
  },
};
