import type { SandboxNeeds } from "../../profile.js";

export const geminiSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$GEMINI_CLI_HOME/.gemini", "~/.gemini"],
      protect: [
        "settings.json",
        "trustedFolders.json",
        "trusted_hooks.json",
        ".env",
        "GEMINI.md",
        "agents/",
        "bin/",
        "commands/",
        "extensions/",
        "hooks/",
        "policies/",
        "skills/",
        "tmp/bin/",
      ],
    },
  ],
  reads: ["$GEMINI_CLI_TRUSTED_FOLDERS_PATH"],
  hosts: ["generativelanguage.googleapis.com", "cloudcode-pa.googleapis.com", "oauth2.googleapis.com"],
  quietHosts: ["play.googleapis.com"],
  urlVariables: ["GOOGLE_GEMINI_BASE_URL", "GOOGLE_VERTEX_BASE_URL"],
};
