import type { SandboxNeeds } from "../../profile.js";

export const claudeSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$CLAUDE_CONFIG_DIR", "~/.claude"],
      protect: [
        "settings.json",
        "settings.local.json",
        "remote-settings.json",
        ".claude.json",
        "CLAUDE.md",
        "agents/",
        "commands/",
        "hooks/",
        "local/",
        "output-styles/",
        "plugins/",
        "rules/",
        "skills/",
      ],
      // It stores an organization's settings there by itself.
      defaults: { "remote-settings.json": "{}\n" },
    },
  ],
  reads: ["~/.claude.json"],
  hosts: ["api.anthropic.com", "platform.claude.com"],
  quietHosts: ["api.anthropic.com", "http-intake.logs.us5.datadoghq.com"],
  keychainVariable: "CLAUDE_CODE_OAUTH_TOKEN",
  urlVariables: ["ANTHROPIC_BASE_URL"],
  // It keeps its commands' output in /tmp, whatever TMPDIR says.
  tempVariables: ["CLAUDE_CODE_TMPDIR"],
};
