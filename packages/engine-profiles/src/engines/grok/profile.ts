import type { EngineProfile } from "../../profile.js";
import { textAt } from "../../wire/fields.js";
import { launchGrok } from "./launch.js";

export const grok: EngineProfile = {
  id: "grok",
  label: "Grok Build",
  command: "grok",
  args: ["agent", "stdio"],
  source: "measured",
  capabilities: {
    loadSession: true,
    resume: true,
    list: true,
    close: true,
    promptImage: true,
    embeddedContext: true,
    mcpHttp: true,
    mcpSse: true,
    unadvertised: [{ capability: "promptImage", from: "1.0.0" }],
  },
  install: {
    command: "npm install -g @xai-official/grok",
    npmPackage: "@xai-official/grok",
    dirs: ["~/.grok/bin"],
  },
  passEnv: ["XAI_API_KEY", "GROK_*"],
  takes: { apiKey: true, apis: ["chat-completions"], needsModel: true },
  launch: launchGrok,
  dialect: {
    authMethods: ["xai.api_key", "cached_token"],
    loginCommand: "grok login",
    readVersion: (raw) => textAt(raw, "_meta", "agentVersion"),
  },
};
