import type { SandboxNeeds } from "../../profile.js";

export const qwenSandbox: SandboxNeeds = {
  folders: [
    {
      paths: ["$QWEN_HOME", "~/.qwen"],
      protect: [
        "settings.json",
        "trustedFolders.json",
        ".env",
        "QWEN.md",
        "agents/",
        "bin/",
        "commands/",
        "extensions/",
        "hooks/",
        "locales/",
        "rules/",
        "skills/",
        "updates/",
        "workflows/",
      ],
    },
  ],
  hosts: [
    "dashscope.aliyuncs.com",
    "dashscope-intl.aliyuncs.com",
    "coding.dashscope.aliyuncs.com",
    "coding-intl.dashscope.aliyuncs.com",
    "chat.qwen.ai",
    "portal.qwen.ai",
  ],
  quietHosts: ["gb4w8c3ygj-default-sea.rum.aliyuncs.com"],
  urlVariables: ["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"],
};
