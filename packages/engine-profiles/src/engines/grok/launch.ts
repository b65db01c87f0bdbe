import { join } from "node:path";
import { placeholderKey } from "../../launch/handover.js";
import { dataFolder, filesUnder } from "../../launch/plan-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";

const planFile = /^sessions\/[^/]+\/[^/]+\/plan\.md$/;

/** The variables by which Grok finds an account or another server. */
const accountVariable = /^GROK_(AUTH|OAUTH|OIDC|DEPLOYMENT_KEY|CODE_XAI_API_KEY|MODELS_LIST_URL)/;

/**
 * Grok silently swaps a model that the endpoint does not list, so the model gets an entry of its own.
 * Grok fills in the variables itself, which lets launches with different endpoints share the file.
 */
const endpointModel = "endpoint";
const endpointConfig = `[model.${endpointModel}]
model = "\${ROLLCALL_GROK_MODEL}"
name = "\${ROLLCALL_GROK_MODEL}"
base_url = "\${GROK_MODELS_BASE_URL}"
env_key = "XAI_API_KEY"
`;

export async function launchGrok(context: LaunchContext): Promise<LaunchSettings> {
  if (context.endpoint) return withEndpoint(context, context.endpoint);
  const dialect = { isPlanFile: filesUnder(dataFolder(context, "GROK_HOME", ".grok"), planFile) };
  if (!context.apiKey) return { dialect };
  // A stored login wins over a key, so Grok is sent to look for one where there is none.
  const noLogin = join(await context.privateHome(), "auth.json");
  return {
    dialect,
    env: { ...withoutAccount(context), GROK_AUTH_PATH: noLogin, XAI_API_KEY: context.apiKey },
  };
}

async function withEndpoint(
  context: LaunchContext,
  { url, model }: NonNullable<LaunchContext["endpoint"]>,
): Promise<LaunchSettings> {
  // In the user's own home, Grok would find the account's token and send it to the endpoint.
  const home = await context.privateHome({ "config.toml": endpointConfig });
  return {
    env: {
      ...withoutAccount(context),
      GROK_HOME: home,
      XAI_API_KEY: context.apiKey ?? placeholderKey,
      ROLLCALL_GROK_MODEL: model,
      GROK_MODELS_BASE_URL: url,
      // Side requests carry the key too, and it is not for xAI.
      GROK_XAI_API_BASE_URL: url,
      GROK_CLI_CHAT_PROXY_BASE_URL: url,
      GROK_DEFAULT_MODEL: endpointModel,
      GROK_SESSION_SUMMARY_MODEL: endpointModel,
      GROK_IMAGE_DESCRIPTION_MODEL: endpointModel,
      GROK_PROMPT_SUGGESTIONS_MODEL: endpointModel,
    },
    dialect: { isPlanFile: filesUnder(home, planFile) },
  };
}

function withoutAccount({ env }: LaunchContext): Record<string, undefined> {
  const names = Object.keys(env).filter((name) => accountVariable.test(name));
  return Object.fromEntries(names.map((name) => [name, undefined]));
}
