import { join } from "node:path";
import { keyWouldBeIgnored, placeholderKey } from "../../launch/handover.js";
import { dataFolder } from "../../launch/plan-files.js";
import { findKey, readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";
import { tellingErrorsFromAnswers } from "./failures.js";

export const copilotVariables: readonly string[] = ["COPILOT_*", "GH_TOKEN", "GITHUB_TOKEN"];

/** What the user set for a provider of their own would win over ours, or travel to it. */
const ownProvider = {
  COPILOT_PROVIDER_API_KEY_COMMAND: undefined,
  COPILOT_PROVIDER_BEARER_TOKEN: undefined,
  COPILOT_PROVIDER_GHES_HOST: undefined,
  COPILOT_PROVIDER_GHES_TOKEN: undefined,
  COPILOT_PROVIDER_HEADERS: undefined,
  COPILOT_PROVIDER_MODEL_ID: undefined,
  COPILOT_PROVIDER_TRANSPORT: undefined,
  COPILOT_PROVIDER_WIRE_MODEL: undefined,
};

const workspace = { files: [".mcp.json", ".github/mcp.json"], ownVariables: copilotVariables };

const workspaceCommands = {
  settings: [".github/copilot/settings.json", ".github/copilot/settings.local.json"],
  keys: /^(hooks|enabledPlugins)\./,
  programs: [".github/hooks"],
};

export async function launchCopilot(context: LaunchContext): Promise<LaunchSettings> {
  const { apiKey, endpoint, env, settingsFile } = context;
  const home = dataFolder(context, "COPILOT_HOME", ".copilot");
  const providersFile = env.COPILOT_PROVIDERS_CONFIG || join(home, "providers.json");
  const [servers, providers] = await Promise.all([
    readSettings(join(home, "mcp-config.json")),
    readSettings(providersFile),
  ]);
  const hasProviders = findKey(providers, /^baseUrl$/) !== undefined;
  const common = {
    workspace,
    workspaceCommands,
    passEnv: variablesNamedIn(servers),
    dialect: tellingErrorsFromAnswers(home),
  };

  if (endpoint) {
    return {
      ...common,
      env: {
        ...ownProvider,
        // The models in the user's file would stay on offer, at their own providers.
        ...(hasProviders && { COPILOT_PROVIDERS_CONFIG: await settingsFile("providers.json", "{}") }),
        COPILOT_PROVIDER_BASE_URL: endpoint.url,
        COPILOT_PROVIDER_API_KEY: apiKey ?? placeholderKey,
        COPILOT_PROVIDER_TYPE: endpoint.api === "messages" ? "anthropic" : "openai",
        COPILOT_PROVIDER_WIRE_API: endpoint.api === "responses" ? "responses" : undefined,
        COPILOT_MODEL: endpoint.model,
      },
    };
  }
  if (!apiKey) return { ...common, passEnv: variablesNamedIn([servers, providers]) };
  const rival = hasProviders
    ? providersFile
    : ["COPILOT_PROVIDER_BASE_URL", "COPILOT_PROVIDER_GHES_HOST"].find((name) => env[name]);
  if (rival)
    throw keyWouldBeIgnored(
      "GitHub Copilot",
      `it takes a GitHub token, and ${rival} chooses another provider`,
    );
  return { ...common, env: { COPILOT_GITHUB_TOKEN: apiKey } };
}
