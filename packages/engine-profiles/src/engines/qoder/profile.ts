import type { EngineProfile } from "../../profile.js";

export const qoder: EngineProfile = {
  id: "qoder",
  label: "Qoder",
  registryId: "qoder",
  command: "qodercli",
  args: ["--acp"],
  source: "documented",
  protectedPaths: [".qoder", "~/.qoder"],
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
    command: "npm install -g --allow-scripts=@qoder-ai/qodercli @qoder-ai/qodercli",
    npmPackage: "@qoder-ai/qodercli",
  },
  passEnv: ["QODER_PERSONAL_ACCESS_TOKEN"],
  takes: { apiKey: true },
  launch: ({ apiKey }) => (apiKey ? { env: { QODER_PERSONAL_ACCESS_TOKEN: apiKey } } : {}),
  sandbox: {
    folders: [{ paths: ["~/.qoder"], protect: ["settings.json", "agents/", "bin/", "commands/", "hooks/"] }],
    hosts: ["*.qoder.com", "*.qoder.sh"],
  },
  dialect: { loginCommand: "qodercli login" },
};
