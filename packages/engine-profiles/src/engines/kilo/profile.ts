import { extendJsonVariable } from "../../launch/json-variable.js";
import type { EngineProfile, LaunchContext, LaunchSettings } from "../../profile.js";
import { launchVariant, ownVariables } from "../opencode/launch.js";
import { opencode } from "../opencode/profile.js";
import { inlineSettings } from "../opencode/settings.js";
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
  launch: launchKilo,
  recipe: kiloRecipe,
  sandbox: kiloSandbox,
  dialect: { ...opencode.dialect, loginCommand: "kilo auth login" },
};

/**
 * When its connection to the model breaks, Kilo waits for public sites to answer, and tells an ACP client nothing.
 * It then tries again without end. This plugin declines to wait, so that the turn fails.
 */
const pluginSource = `export const failWhenOffline = async ({ client }) => ({
  async event({ event: { type, properties } }) {
    if (type !== "session.status" || properties.status.type !== "offline") return;
    await client._client.post({ url: "/network/" + properties.status.requestID + "/reject" });
  },
});
`;

async function launchKilo(context: LaunchContext): Promise<LaunchSettings> {
  // Given as a `file:` URL, it would make Kilo install packages into the user's folder of settings.
  const ours = await context.settingsFile("fail-when-offline.js", pluginSource);
  const plugin = [inlineSettings(variant, context).plugin ?? [], [ours]].flat();
  const KILO_CONFIG_CONTENT = extendJsonVariable(context.env, "KILO_CONFIG_CONTENT", { plugin });
  return launchVariant(variant, { ...context, env: { ...context.env, KILO_CONFIG_CONTENT } });
}
