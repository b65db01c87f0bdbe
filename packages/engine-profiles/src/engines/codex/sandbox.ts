import type { SandboxNeeds } from "../../profile.js";
import { readOnlyRunner } from "./read-only-runner.js";

export const codexSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$CODEX_HOME", "~/.codex"],
      protect: [
        "config.toml",
        "hooks.json",
        ".env",
        "AGENTS.md",
        "AGENTS.override.md",
        "agents/",
        "hooks/",
        "packages/",
        "plugins/",
        "prompts/",
        "rules/",
        "skills/",
      ],
    },
  ],
  hosts: ["api.openai.com", "auth.openai.com", "chatgpt.com"],
  quietHosts: ["ab.chatgpt.com"],
  programs: { bwrap: readOnlyRunner },
  urlVariables: ["OPENAI_BASE_URL"],
};
