import type { EngineProfile } from "../../profile.js";
import { launchVariant, ownVariables } from "../opencode/launch.js";
import { opencode } from "../opencode/profile.js";
import type { Variant } from "../opencode/variant.js";
import { kiloRecipe } from "./recipe.js";
import { kiloSandbox } from "./sandbox.js";

const variant: Variant = {
  label: "Kilo",
  command: "kilo",
  prefix: "KILO",
  fileNames: ["kilo.json", "kilo.jsonc", "opencode.json", "opencode.jsonc"],
  folders: [".kilocode", ".kilo"],
  ownProviders: ["kilo"],
  defaultAgent: "code",
};

/** Kilo is a fork of OpenCode, and behaves like it in all that is not named here. */
export const kilo: EngineProfile = {
  ...opencode,
  id: "kilo",
  registryId: "kilo",
  label: "Kilo",
  command: "kilo",
  protectedPaths: [...variant.folders, ...variant.fileNames, ".kilocodemodes", "~/.config/kilo"],
  install: {
    command: "npm install -g --allow-scripts=@kilocode/cli @kilocode/cli",
    npmPackage: "@kilocode/cli",
  },
  passEnv: ownVariables(variant),
  launch: (context) => launchVariant(variant, context),
  recipe: kiloRecipe,
  sandbox: kiloSandbox,
  dialect: { ...opencode.dialect, loginCommand: "kilo auth login" },
};
