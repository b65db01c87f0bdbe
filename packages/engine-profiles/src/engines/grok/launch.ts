import { join } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { type Fields, fieldsOf } from "@rollcall/helpers";
import { keyWouldBeIgnored, placeholderKey } from "../../launch/handover.js";
import { dataFolder, filesUnder } from "../../launch/plan-files.js";
import { unsetMatching } from "../../launch/provider-variables.js";
import { findKey, readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";
import { endpointOmitsCounts, findCutStreams } from "./cut-streams.js";

export const grokVariables: readonly string[] = ["XAI_API_KEY", "GROK_*"];

/** Grok takes no model from a repository's settings, but it takes MCP servers, also from those of other tools. */
const workspace = {
  files: [".grok/config.toml", ".mcp.json", ".cursor/mcp.json"],
  overridden: ["model", "model_providers"],
  ownVariables: grokVariables,
};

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
  const home = dataFolder(context, "GROK_HOME", ".grok");
  const config = await readSettings(join(home, "config.toml"));
  const dialect = { isPlanFile: filesUnder(home, planFile), lookUpFailure: findCutStreams() };
  if (!context.apiKey)
    return { workspace, dialect, passEnv: variablesNamedIn({ ...config, permission: undefined }) };
  // A stored login wins over a key, so Grok is sent to look for one where there is none.
  const noLogin = join(await context.privateHome(), "auth.json");
  return {
    workspace,
    dialect: { ...dialect, checkSettings: refuseModelsWithKeys(config) },
    passEnv: variablesNamedIn(config.mcp_servers),
    env: {
      ...unsetMatching(context.env, accountVariable),
      GROK_AUTH_PATH: noLogin,
      XAI_API_KEY: context.apiKey,
    },
  };
}

/** A model's own key in the user's settings wins over `XAI_API_KEY`. */
function refuseModelsWithKeys(config: Fields): Dialect["checkSettings"] {
  return ({ model = "" }) => {
    const own = fieldsOf(fieldsOf(config.model)[model]);
    const entry = { ...fieldsOf(fieldsOf(config.model_providers)[String(own.model_provider)]), ...own };
    const readsAnother = [entry.env_key ?? "XAI_API_KEY"].flat()[0] !== "XAI_API_KEY";
    if (!readsAnother && !findKey(entry, /^(api_key|auth_provider|authorization)$/i)) return [];
    throw keyWouldBeIgnored("Grok Build", `your settings give the model "${model}" a key of its own`);
  };
}

async function withEndpoint(
  context: LaunchContext,
  { url, model = "" }: NonNullable<LaunchContext["endpoint"]>,
): Promise<LaunchSettings> {
  // In the user's own home, Grok would find the account's token and send it to the endpoint.
  const home = await context.privateHome({ "config.toml": endpointConfig });
  const { apiKey = placeholderKey } = context;
  const nameOf = (id?: string) => (id === undefined || id === endpointModel ? model : id);
  return {
    workspace,
    env: {
      ...unsetMatching(context.env, accountVariable),
      GROK_HOME: home,
      XAI_API_KEY: apiKey,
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
    dialect: {
      isPlanFile: filesUnder(home, planFile),
      readModel: nameOf,
      lookUpFailure: findCutStreams((id) => endpointOmitsCounts(url, apiKey, nameOf(id))),
    },
  };
}
