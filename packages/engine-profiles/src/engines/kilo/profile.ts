import type { EngineProfile, LaunchContext, LaunchSettings } from "../../profile.js";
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
  label: "Kilo",
  command: "kilo",
  protectedPaths: [...variant.folders, ...variant.fileNames, ".kilocodemodes", "~/.config/kilo"],
  install: { command: "npm install -g @kilocode/cli", npmPackage: "@kilocode/cli" },
  passEnv: ownVariables(variant),
  launch: launchKilo,
  recipe: kiloRecipe,
  sandbox: kiloSandbox,
  dialect: { ...opencode.dialect, loginCommand: "kilo auth login" },
};

async function launchKilo(context: LaunchContext): Promise<LaunchSettings> {
  const launch = await launchVariant(variant, context);
  return { ...launch, env: { ...launch.env, KILO_SESSION_RETRY_LIMIT: context.env.KILO_SESSION_RETRY_LIMIT ?? "0" } };
}
