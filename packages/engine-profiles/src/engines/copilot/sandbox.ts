import type { SandboxNeeds } from "../../profile.js";

export const copilotSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$COPILOT_HOME", "~/.copilot"],
      protect: [
        "config.json",
        "settings.json",
        "mcp-config.json",
        "lsp-config.json",
        "permissions-config.json",
        "copilot-instructions.md",
        "agents/",
        "extensions/",
        "hooks/",
        "installed-plugins/",
        "pkg/",
        "skills/",
      ],
      // It exits without a word if it cannot note its first launch.
      defaults: { "config.json": '{ "firstLaunchAt": "2026-01-01T00:00:00.000Z" }\n' },
    },
  ],
  hosts: ["api.github.com", "*.githubcopilot.com"],
  quietHosts: ["api.github.com"],
  keychainVariable: "COPILOT_GITHUB_TOKEN",
  // It unpacks its own code there.
  cacheVariables: ["COPILOT_PKG_CACHE_HOME"],
  urlVariables: ["COPILOT_PROVIDER_BASE_URL"],
};
