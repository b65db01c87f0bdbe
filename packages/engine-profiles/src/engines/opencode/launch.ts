import { join } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { type Fields, fieldsOf, parseJson } from "@rollcall/acp-transport/internal";
import { failedServersIn } from "../../agent-logs.js";
import { keyWouldBeIgnored, placeholderKey } from "../../launch/handover.js";
import { extendJsonVariable, overlay } from "../../launch/json-variable.js";
import { dataFolder } from "../../launch/plan-files.js";
import { modelVendorKeys } from "../../launch/provider-variables.js";
import { findKey, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings, ModelApi, WorkspaceSettings } from "../../profile.js";
import { providerVariables } from "./providers.js";
import {
  configuredModel,
  inlineSettings,
  readUsersSettings,
  recentModel,
  refuseFallback,
  workspaceFiles,
} from "./settings.js";

export const opencodeVariables: readonly string[] = ["OPENCODE_*", ...modelVendorKeys];

/** The providers that take `OPENCODE_API_KEY`. */
const ownProviders = ["opencode", "opencode-go"];
const serverSetting = /^(baseURL|api|npm|endpoint)$/;
const keySetting = /^(apiKey|env|authorization|x-api-key)$/i;

const workspace: WorkspaceSettings = { files: workspaceFiles, ownVariables: opencodeVariables };

const keyVariable = "OPENCODE_PROVIDER_API_KEY";

const sdkPackages: Partial<Record<ModelApi, string>> = {
  "chat-completions": "@ai-sdk/openai-compatible",
  responses: "@ai-sdk/openai",
  messages: "@ai-sdk/anthropic",
};

/**
 * By default it asks for nothing. The last rule that matches wins, and a name that the user has too would keep its
 * earlier place, hence the stars. `*_*` is every MCP tool, since those are named `SERVER_TOOL`.
 */
const permission = { "bash*": "ask", "edit*": "ask", "web*": "ask", "task*": "deny", "*_*": "ask" };

/** An agent's own rules win over the general ones, and the general ones would let the plan agent edit. */
const asking = {
  permission,
  agent: { build: { permission }, plan: { permission: { ...permission, "edit*": "deny" } } },
};

const failedServerLines =
  /^timestamp=(?<time>\S+) .*message="server unavailable" key="?(?<name>.+?)"? type=/gm;

export async function launchOpencode(context: LaunchContext): Promise<LaunchSettings> {
  const settings = await chooseAccount(context);
  const log = join(dataFolder(context, "XDG_DATA_HOME", ".local/share"), "opencode", "log", "opencode.log");
  return {
    ...settings,
    dialect: { ...settings.dialect, findFailedServers: failedServersIn(log, failedServerLines) },
  };
}

async function chooseAccount(context: LaunchContext): Promise<LaunchSettings> {
  const { apiKey, endpoint } = context;
  const users = await readUsersSettings(context);
  const all = fieldsOf(overlay(users, inlineSettings(context)));
  if (!apiKey && !endpoint) return withOwnLogin(context, users, all);

  const providers = endpoint ? ["rollcall"] : ownProviders;
  const find = (config: Fields, setting: RegExp) =>
    findKey(
      providers.map((id) => fieldsOf(config.provider)[id]),
      setting,
    );
  const rival = find(all, keySetting) ?? (endpoint && find(all, /^api$/));
  if (rival)
    throw keyWouldBeIgnored("OpenCode", `your settings for the provider "${providers[0]}" have ${rival}`);
  return {
    env: {
      ...settingsVariables(context, {
        enabled_providers: providers,
        ...(endpoint && providerConfig(endpoint)),
      }),
      [endpoint ? keyVariable : "OPENCODE_API_KEY"]: apiKey ?? placeholderKey,
      // Its stored logins are replaced by none, for this process alone.
      OPENCODE_AUTH_CONTENT: "{}",
    },
    passEnv: variablesNamedIn(all.mcp),
    workspace: {
      ...workspace,
      findRedirect: ({ values }) => find(values, serverSetting) ?? find(values, keySetting),
    },
    dialect: endpoint ? { select: selectByBareName } : refuseFallback(context, users),
  };
}

async function withOwnLogin(context: LaunchContext, users: Fields, all: Fields): Promise<LaunchSettings> {
  const recent = (await configuredModel(context, users, context.cwd))
    ? undefined
    : await recentModel(context);
  return {
    env: settingsVariables(context, { model: recent }),
    passEnv: [...variablesNamedIn(all), ...providerVariables({ model: recent, ...all })],
    workspace: {
      ...workspace,
      findRedirect: ({ values }) => findKey(values.provider, /^(baseURL|api|endpoint)$/),
      impliedVariables: ({ values }) => providerVariables(values),
    },
    dialect: refuseFallback(context, users, recent),
  };
}

/** `OPENCODE_PERMISSION` would come after our rules and so win, so its rules are moved in front of them. */
function settingsVariables({ env, sandboxed }: LaunchContext, config: Fields): LaunchContext["env"] {
  const theirs = { permission: fieldsOf(parseJson(env.OPENCODE_PERMISSION || "{}")) };
  return {
    OPENCODE_CONFIG_CONTENT: extendJsonVariable(env, "OPENCODE_CONFIG_CONTENT", {
      ...fieldsOf(overlay(theirs, asking)),
      ...config,
      // The folder of its snapshots is read-only in the sandbox, and a snapshot that fails ends the turn.
      ...(sandboxed && { snapshot: false }),
    }),
    OPENCODE_PERMISSION: undefined,
  };
}

function providerConfig({ url, api, model = "" }: NonNullable<LaunchContext["endpoint"]>): object {
  // Anthropic's own SDK adds `/v1` to a base URL, and the one in OpenCode does not.
  const baseURL = api === "messages" ? `${url.replace(/\/$/, "")}/v1` : url;
  const models = { [model]: { modalities: { input: ["text", "image"], output: ["text"] } } };
  return {
    model: `rollcall/${model}`,
    small_model: `rollcall/${model}`,
    provider: { rollcall: { npm: sdkPackages[api], env: [keyVariable], options: { baseURL }, models } },
  };
}

/** It lists the endpoint's model under our provider's name, which the caller need not know. */
const selectByBareName: Dialect["select"] = ({ setting, value, session }, send) => {
  const listed = `rollcall/${value}`;
  return send(setting === "model" && session.models.some(({ id }) => id === listed) ? listed : value);
};
