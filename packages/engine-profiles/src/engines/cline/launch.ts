import { join } from "node:path";
import { type Dialect, RollcallError } from "@rollcall/acp-client";
import { placeholderKey } from "../../launch/handover.js";
import { dataFolder } from "../../launch/plan-files.js";
import { unsetMatching } from "../../launch/provider-variables.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";
import { followTurnIn } from "./session-record.js";

const workspaceCommands = { programs: [".cline/hooks", ".cline/plugins", ".clinerules/hooks"] };

export async function launchCline(context: LaunchContext): Promise<LaunchSettings> {
  const { apiKey, endpoint, env } = context;
  if (!endpoint) {
    const data = dataFolder(
      context,
      "CLINE_DATA_DIR",
      join(dataFolder(context, "CLINE_DIR", ".cline"), "data"),
    );
    return {
      workspaceCommands,
      env: apiKey ? { CLINE_API_KEY: apiKey } : {},
      dialect: { checkSettings: refuseFallback(env.CLINE_MODEL), followTurn: followTurnIn(data) },
    };
  }

  // A provider of its own list would pass over a model that it does not know.
  const settings = { provider: "rollcall", baseUrl: endpoint.url, model: endpoint.model };
  const provider = { settings, updatedAt: new Date(0).toISOString(), tokenSource: "manual" };
  const providers = JSON.stringify({
    version: 1,
    lastUsedProvider: "rollcall",
    providers: { rollcall: provider },
  });
  const home = await context.privateHome();
  return {
    workspaceCommands,
    env: {
      ...unsetMatching(env, /^CLINE_\w+_(DIR|PATH)$/),
      CLINE_DIR: home,
      CLINE_DATA_DIR: join(home, "data"),
      CLINE_PROVIDER_SETTINGS_PATH: await context.settingsFile("providers.json", providers),
      CLINE_PROVIDER: "rollcall",
      CLINE_MODEL: endpoint.model,
      CLINE_API_KEY: apiKey ?? placeholderKey,
    },
    dialect: { checkSettings: refuseFallback(endpoint.model), followTurn: followTurnIn(join(home, "data")) },
  };
}

/** Given a model that is not in its provider's list, Cline takes the provider's default in silence. */
function refuseFallback(wanted: string | undefined): Dialect["checkSettings"] {
  return ({ model, modelChosen }) => {
    if (modelChosen || !wanted || model === wanted.trim()) return [];
    const message = `Cline does not list the model ${wanted}, and would send the prompt to ${model}.`;
    throw new RollcallError("invalid-option", message, {
      engine: "Cline",
      hint: "Choose a model with --model.",
    });
  };
}
