import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTemporaryFolder, type Fields, fieldsOf, parseJson } from "@rollcall/helpers";
import { failedServersIn } from "../../agent-logs.js";
import { selectByBareName } from "../../launch/endpoint-model.js";
import { keyWouldBeIgnored, placeholderKey } from "../../launch/handover.js";
import { extendJsonVariable, overlay } from "../../launch/json-variable.js";
import { dataFolder } from "../../launch/plan-files.js";
import { modelVendorKeys } from "../../launch/provider-variables.js";
import { findKey, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings, ModelApi, WorkspaceSettings } from "../../profile.js";
import { impatientNpm, pluginSource } from "./plugin.js";
import { providerVariables } from "./providers.js";
import {
  configuredModel,
  inlineSettings,
  readUsersSettings,
  recentModel,
  refuseFallback,
  workspaceCommands,
  workspaceFiles,
} from "./settings.js";
import type { Variant } from "./variant.js";

export function ownVariables({ prefix }: Variant): string[] {
  return [`${prefix}_*`, ...modelVendorKeys];
}

const serverSetting = /^(baseURL|api|npm|endpoint)$/;
const keySetting = /^(apiKey|env|authorization|x-api-key)$/i;

function workspaceOf(variant: Variant): WorkspaceSettings {
  return { files: workspaceFiles(variant), ownVariables: ownVariables(variant) };
}

const sdkPackages: Partial<Record<ModelApi, string>> = {
  "chat-completions": "@ai-sdk/openai-compatible",
  responses: "@ai-sdk/openai",
  messages: "@ai-sdk/anthropic",
};

/**
 * By default it asks for nothing. The last rule that matches wins, and a name that the user has too would keep its
 * earlier place, hence the stars. `*_*` is every MCP tool, since those are named `SERVER_TOOL`.
 */
const askingRules = { "bash*": "ask", "edit*": "ask", "web*": "ask", "task*": "deny", "*_*": "ask" };

/** An agent's own rules win over the general ones, and the general ones would let the plan agent edit. */
function askingSettings({ defaultAgent }: Variant, guardsReads?: boolean): Fields {
  const permission = { ...askingRules, ...(guardsReads && { "read*": "ask" }) };
  const plan = { permission: { ...permission, "edit*": "deny" } };
  return { permission, agent: { [defaultAgent]: { permission }, plan } };
}

const failedServerLines =
  /^timestamp=(?<time>\S+) .*message="server unavailable" key="?(?<name>.+?)"? type=/gm;

export async function launchVariant(variant: Variant, context: LaunchContext): Promise<LaunchSettings> {
  const content = `${variant.prefix}_CONFIG_CONTENT`;
  const plugin = [inlineSettings(variant, context).plugin ?? [], [await writePlugin(context)]].flat();
  const env: LaunchContext["env"] = {
    ...context.env,
    [content]: extendJsonVariable(context.env, content, { plugin }),
  };
  const settings = await chooseAccount(variant, { ...context, env });
  const npm = Object.entries(impatientNpm).filter(([name]) => !env[name] && !env[name.toUpperCase()]);
  const log = join(
    dataFolder(context, "XDG_DATA_HOME", ".local/share"),
    variant.command,
    "log",
    "opencode.log",
  );
  return {
    ...settings,
    workspaceCommands: workspaceCommands(variant, context),
    env: { ...Object.fromEntries(npm), ...settings.env, ...bypassProxy(context) },
    dialect: {
      ...settings.dialect,
      readsUnasked: !context.guardsReads,
      findFailedServers: failedServersIn(log, failedServerLines),
    },
  };
}

/** Holds the plugin where there is no usable `stateDir`, until this process ends. */
let temporaryFolder: string | undefined;

/** Resolves with a plain path, since a `file:` URL would make Kilo install packages among the user's settings. */
async function writePlugin({ settingsFile }: LaunchContext): Promise<string> {
  return settingsFile("rollcall.js", pluginSource).catch(async () => {
    temporaryFolder ??= createTemporaryFolder("rollcall-plugin-").path;
    const path = join(temporaryFolder, "rollcall.js");
    if (!existsSync(path)) writeFileSync(path, pluginSource);
    return path;
  });
}

/** It talks to a server of its own over loopback, and would send that through the user's proxy. */
function bypassProxy({ env, sandboxed }: LaunchContext): LaunchContext["env"] {
  const hasProxy = Object.entries(env).some(([name, value]) => value && /^(http|all)_proxy$/i.test(name));
  const listed = env.no_proxy || env.NO_PROXY;
  // The sandbox sets these variables itself.
  if (!hasProxy || sandboxed || listed === "*") return {};
  const hosts = [listed, "127.0.0.1", "localhost"].filter(Boolean).join(",");
  return { NO_PROXY: hosts, no_proxy: hosts };
}

async function chooseAccount(variant: Variant, context: LaunchContext): Promise<LaunchSettings> {
  const { label, prefix, ownProviders } = variant;
  const keyVariable = `${prefix}_PROVIDER_API_KEY`;
  const { apiKey, endpoint } = context;
  const users = await readUsersSettings(variant, context);
  const all = fieldsOf(overlay(users, inlineSettings(variant, context)));
  if (!apiKey && !endpoint) return withOwnLogin(variant, context, users, all);

  const providers = endpoint ? ["rollcall"] : ownProviders;
  const find = (config: Fields, setting: RegExp) =>
    findKey(
      providers.map((id) => fieldsOf(config.provider)[id]),
      setting,
    );
  const rival = find(all, keySetting) ?? (endpoint && find(all, /^api$/));
  if (rival) throw keyWouldBeIgnored(label, `your settings for the provider "${providers[0]}" have ${rival}`);
  return {
    env: {
      ...settingsVariables(variant, context, {
        enabled_providers: providers,
        ...(endpoint && providerConfig(endpoint, keyVariable)),
      }),
      [endpoint ? keyVariable : `${prefix}_API_KEY`]: apiKey ?? placeholderKey,
      // Its stored logins are replaced by none, for this process alone.
      [`${prefix}_AUTH_CONTENT`]: "{}",
    },
    passEnv: variablesNamedIn(all.mcp),
    workspace: {
      ...workspaceOf(variant),
      findRedirect: ({ values }) => find(values, serverSetting) ?? find(values, keySetting),
    },
    dialect: endpoint ? { select: selectByBareName } : refuseFallback(variant, context, users),
  };
}

async function withOwnLogin(
  variant: Variant,
  context: LaunchContext,
  users: Fields,
  all: Fields,
): Promise<LaunchSettings> {
  const recent = (await configuredModel(variant, context, users, context.cwd))
    ? undefined
    : await recentModel(variant, context);
  return {
    env: settingsVariables(variant, context, { model: recent }),
    passEnv: [...variablesNamedIn(all), ...providerVariables({ model: recent, ...all })],
    workspace: {
      ...workspaceOf(variant),
      findRedirect: ({ values }) => findKey(values.provider, /^(baseURL|api|endpoint)$/),
      impliedVariables: ({ values }) => providerVariables(values),
    },
    dialect: refuseFallback(variant, context, users, recent),
  };
}

/** `OPENCODE_PERMISSION` would come after our rules and so win, so its rules are moved in front of them. */
function settingsVariables(
  variant: Variant,
  { env, sandboxed, guardsReads }: LaunchContext,
  config: Fields,
): LaunchContext["env"] {
  const [content, rules] = [`${variant.prefix}_CONFIG_CONTENT`, `${variant.prefix}_PERMISSION`];
  const theirs = { permission: fieldsOf(parseJson(env[rules] || "{}")) };
  return {
    [content]: extendJsonVariable(env, content, {
      ...fieldsOf(overlay(theirs, askingSettings(variant, guardsReads))),
      ...config,
      // The folder of its snapshots is read-only in the sandbox, and a snapshot that fails ends the turn.
      ...(sandboxed && { snapshot: false }),
    }),
    [rules]: undefined,
  };
}

function providerConfig(
  { url, api, model = "" }: NonNullable<LaunchContext["endpoint"]>,
  keyVariable: string,
): object {
  // Anthropic's own SDK adds `/v1` to a base URL, and the one in OpenCode does not.
  const baseURL = api === "messages" ? `${url.replace(/\/$/, "")}/v1` : url;
  const models = { [model]: { modalities: { input: ["text", "image"], output: ["text"] } } };
  return {
    model: `rollcall/${model}`,
    small_model: `rollcall/${model}`,
    provider: { rollcall: { npm: sdkPackages[api], env: [keyVariable], options: { baseURL }, models } },
  };
}
