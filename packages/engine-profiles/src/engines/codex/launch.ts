import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Fields, fieldsOf, parseJson, textOf } from "@rollcall/helpers";
import { placeholderKey } from "../../launch/handover.js";
import { extendJsonVariable, overlay } from "../../launch/json-variable.js";
import { dataFolder } from "../../launch/plan-files.js";
import { cloudVariables } from "../../launch/provider-variables.js";
import { keysWhere, readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings } from "../../profile.js";
import { approvalConfig } from "./approval.js";

export const codexVariables: readonly string[] = ["CODEX_*", "OPENAI_*", "DEFAULT_AUTH_REQUEST"];

const keyVariable = "CODEX_PROVIDER_API_KEY";

/** Codex itself ignores the providers in a repository's settings, but not its MCP servers. */
const workspace = {
  files: [".codex/config.toml"],
  overridden: ["model_providers"],
  ownVariables: codexVariables,
};

export async function launchCodex(context: LaunchContext): Promise<LaunchSettings> {
  const home = dataFolder(context, "CODEX_HOME", ".codex");
  const users = await readSettings(join(home, "config.toml"));
  // Its adapter trusts every folder that the user has not decided on.
  const workspaceCommands = {
    settings: workspace.files,
    keys: /\.command$|_helper$/,
    programs: [".codex/rules"],
    trustedFolders: keysWhere(users.projects, "trust_level", "trusted"),
  };
  return { ...(await chooseAccount(context, home, users)), workspaceCommands };
}

async function chooseAccount(context: LaunchContext, home: string, users: Fields): Promise<LaunchSettings> {
  const { apiKey, endpoint, env, privateHome } = context;
  if (endpoint) {
    const CODEX_HOME = await privateHome({ "config.toml": privateConfig() });
    const provider = ourProvider(env, { base_url: endpoint.url, env_key: keyVariable }, endpoint.model);
    return { workspace, env: { ...provider, [keyVariable]: apiKey ?? placeholderKey, CODEX_HOME } };
  }

  const config = fieldsOf(overlay(users, parseJson(env.CODEX_CONFIG || "{}")));
  const provider = env.MODEL_PROVIDER || textOf(config.model_provider) || "openai";
  const base_url = textOf(config.openai_base_url) || "https://api.openai.com/v1";
  const forServers = variablesNamedIn(config.mcp_servers);
  if (apiKey) {
    const unused = `Your provider "${provider}" is not used, because the key in ROLLCALL_API_KEY is for OpenAI's API.`;
    return {
      workspace,
      passEnv: forServers,
      env: { ...ourProvider(env, { base_url, env_key: keyVariable }), [keyVariable]: apiKey },
      warnings: provider === "openai" ? [] : [unused],
    };
  }

  // Its adapter takes an exported key only in a login, which would store the key.
  const env_key = ["CODEX_API_KEY", "OPENAI_API_KEY"].find((name) => env[name]);
  const usesExportedKey = env_key && provider === "openai" && !mayHaveLogin(context, home, config);
  const env_http_headers = {
    "OpenAI-Organization": "OPENAI_ORGANIZATION",
    "OpenAI-Project": "OPENAI_PROJECT",
  };
  return {
    workspace,
    passEnv: [
      ...forServers,
      ...variablesNamedIn(config.model_providers),
      ...(provider.startsWith("amazon-bedrock") ? cloudVariables.aws : []),
    ],
    env: usesExportedKey ? ourProvider(env, { base_url, env_key, env_http_headers }) : {},
  };
}

function mayHaveLogin({ env }: LaunchContext, home: string, config: Fields): boolean {
  const usesKeyring =
    config.cli_auth_credentials_store === "keyring" || config.cli_auth_credentials_store === "auto";
  return (
    usesKeyring ||
    Boolean(env.CODEX_ACCESS_TOKEN || env.DEFAULT_AUTH_REQUEST) ||
    existsSync(join(home, "auth.json"))
  );
}

/** A key goes through a provider of ours, because Codex's own would store it or prefer a stored login. */
function ourProvider(env: LaunchContext["env"], provider: Fields, model?: string): LaunchContext["env"] {
  const config = {
    model,
    model_provider: "rollcall",
    model_providers: { rollcall: { name: "Rollcall", wire_api: "responses", ...provider } },
    // A snapshot writes the environment to disk, and the key with it.
    features: { shell_snapshot: false },
  };
  return {
    MODEL_PROVIDER: "rollcall",
    DEFAULT_AUTH_REQUEST: undefined,
    CODEX_CONFIG: extendJsonVariable(env, "CODEX_CONFIG", config),
  };
}

/** Plugins and apps belong to an account, which a private home lacks. */
function privateConfig(): string {
  return `${approvalConfig}\n[features]\napps = false\nplugins = false\n`;
}
