import type { EngineProfile } from "../../profile.js";

export const droid: EngineProfile = {
  id: "droid",
  label: "Droid",
  registryId: "factory-droid",
  command: "droid",
  args: ["exec", "--output-format", "acp"],
  source: "documented",
  protectedPaths: [".factory", "~/.factory"],
  capabilities: { loadSession: true, resume: true, list: true, promptImage: true, embeddedContext: true },
  install: { command: "npm install -g --allow-scripts=droid droid", npmPackage: "droid" },
  passEnv: ["FACTORY_API_KEY"],
  takes: { apiKey: true },
  launch: ({ apiKey }) => (apiKey ? { env: { FACTORY_API_KEY: apiKey } } : {}),
  sandbox: {
    folders: [
      {
        paths: ["~/.factory"],
        protect: ["settings.json", "mcp.json", "bin/", "commands/", "droids/", "hooks/"],
      },
    ],
    hosts: ["*.factory.ai"],
  },
  dialect: { loginCommand: "droid" },
};
