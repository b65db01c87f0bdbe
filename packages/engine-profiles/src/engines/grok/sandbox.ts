import type { SandboxNeeds } from "../../profile.js";

export const grokSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$GROK_HOME", "~/.grok"],
      protect: [
        "config.toml",
        "managed_config.toml",
        "requirements.toml",
        "lsp.json",
        "AGENTS.md",
        "agents/",
        "bin/",
        "commands/",
        "downloads/",
        "hooks/",
        "installed-plugins/",
        "plugins/",
        "rules/",
        "skills/",
      ],
    },
  ],
  hosts: ["api.x.ai", "auth.x.ai", "cli-chat-proxy.grok.com"],
  urlVariables: ["GROK_MODELS_BASE_URL", "GROK_XAI_API_BASE_URL", "GROK_CLI_CHAT_PROXY_BASE_URL"],
};
