import type { SandboxNeeds } from "../../profile.js";

export const kimiSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$KIMI_CODE_HOME", "~/.kimi-code"],
      protect: ["config.toml", "mcp.json", "AGENTS.md", "agents/", "bin/", "hooks/", "plugins/", "skills/"],
    },
  ],
  hosts: [
    "api.kimi.com",
    "api.kimi.ai",
    "auth.kimi.com",
    "auth.kimi.ai",
    "api.moonshot.ai",
    "api.moonshot.cn",
  ],
  quietHosts: ["telemetry-logs.kimi.com"],
  urlVariables: ["KIMI_MODEL_BASE_URL"],
};
