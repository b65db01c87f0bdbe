import type { EngineProfile } from "../../profile.js";
import { launchKimi } from "./launch.js";

export const kimi: EngineProfile = {
  id: "kimi",
  label: "Kimi Code",
  command: "kimi",
  args: ["acp"],
  source: "measured",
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
    command: "npm install -g @moonshot-ai/kimi-code",
    npmPackage: "@moonshot-ai/kimi-code",
    minNode: "22.19.0",
  },
  passEnv: ["KIMI_*"],
  takes: { apiKey: true, apis: ["chat-completions", "responses", "messages"], needsModel: true },
  launch: launchKimi,
  dialect: { loginCommand: "kimi login" },
};
