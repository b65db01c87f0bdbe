import type { EngineProfile } from "../../profile.js";

export const auggie: EngineProfile = {
  id: "auggie",
  label: "Auggie",
  registryId: "auggie",
  command: "auggie",
  args: ["--acp"],
  source: "documented",
  protectedPaths: [".augment", "~/.augment"],
  capabilities: { loadSession: true, list: true, promptImage: true },
  install: { command: "npm install -g @augmentcode/auggie", npmPackage: "@augmentcode/auggie" },
  passEnv: ["AUGMENT_SESSION_AUTH"],
  sandbox: {
    folders: [{ paths: ["~/.augment"], protect: ["settings.json", "agents/", "commands/", "plugins/"] }],
    hosts: ["*.augmentcode.com"],
  },
  dialect: { loginCommand: "auggie login" },
};
