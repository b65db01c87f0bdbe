import { modelVendorHosts } from "../../launch/provider-variables.js";
import type { EngineProfile } from "../../profile.js";
import { refuseMcpServers } from "../../refuse-mcp.js";
import { launchCline } from "./launch.js";
import { clineRecipe } from "./recipe.js";
import { readClineCall, readClineSubagent } from "./wire.js";

export const cline: EngineProfile = {
  id: "cline",
  label: "Cline",
  registryId: "cline",
  command: "cline",
  args: ["--acp"],
  source: "measured",
  reports: { tokens: "after-turn", cost: "never" },
  protectedPaths: [".cline", ".clinerules", "~/.cline", "~/Documents/Cline"],
  capabilities: { loadSession: true },
  install: { command: "npm install -g --allow-scripts=cline cline", npmPackage: "cline" },
  // Otherwise a session can run in a shared background process, which outlives the agent and is in no sandbox.
  env: { CLINE_SESSION_BACKEND_MODE: "local" },
  passEnv: ["CLINE_API_KEY"],
  takes: { apiKey: true, apis: ["chat-completions"], needsModel: true },
  launch: launchCline,
  recipe: clineRecipe,
  sandbox: {
    folders: [
      {
        paths: ["$CLINE_DATA_DIR", "$CLINE_DIR/data", "~/.cline/data"],
        protect: ["settings/cline_mcp_settings.json", "settings/global-settings.json"],
        defaults: {
          "settings/cline_mcp_settings.json": '{ "mcpServers": {} }\n',
          "settings/global-settings.json": "{}\n",
        },
      },
    ],
    hosts: ["*.cline.bot", "chatgpt.com", "auth.openai.com", ...modelVendorHosts],
    quietHosts: ["models.dev", "otel.cline.bot", "data.cline.bot"],
  },
  limits: [
    {
      id: "no-mcp",
      text: "It does not start a session's MCP servers, so they are refused, and so are a task's tools.",
    },
    {
      id: "broken-promptImage",
      text: "It advertises images, and gives the model only the text of a prompt, so an image is refused.",
    },
    {
      id: "partial-usage",
      text: "Its tokens are read from its own record of the session, which leaves out the model's thoughts, so they are marked as partial.",
    },
    {
      id: "unasked-commands",
      text: "Once a subagent has been approved, it runs its own tools without asking.",
    },
    {
      id: "no-provider-status",
      text: "It leaves a provider's HTTP status out of its errors, so a refused key, `retryable` and `reason` are known only from the provider's own words.",
    },
  ],
  dialect: {
    loginCommand: "cline auth",
    broken: ["promptImage"],
    sessionMeta: refuseMcpServers("Cline"),
    readToolCall: readClineCall,
    readSubagent: readClineSubagent,
  },
};
