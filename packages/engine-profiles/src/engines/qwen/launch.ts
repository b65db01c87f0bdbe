import { join } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { entriesOf, type Fields, fieldsOf, textAt, textOf } from "@rollcall/helpers";
import { keyWouldBeIgnored, placeholderKey } from "../../launch/handover.js";
import { overlay } from "../../launch/json-variable.js";
import { dataFolder } from "../../launch/plan-files.js";
import { cloudVariables } from "../../launch/provider-variables.js";
import { findKey, isDotEnv, readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings, SettingsFile } from "../../profile.js";

export const qwenVariables: readonly string[] = ["QWEN_*", "OPENAI_*", "DASHSCOPE_*", "BAILIAN_*"];

/** Memory and suggestions each cost model requests after a turn. */
const settings = {
  $version: 4,
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  ui: { enableFollowupSuggestions: false },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false, enableAutoSkill: false },
};

/** Where each type of login finds its key, unless the model's entry in `modelProviders` has an `envKey`. */
const keyVariables: Readonly<Record<string, string>> = {
  openai: "OPENAI_API_KEY",
  "openai-responses": "OPENAI_API_KEY",
  anthropic: "ANTHROPIC_API_KEY",
  gemini: "GEMINI_API_KEY",
  "vertex-ai": "GOOGLE_API_KEY",
};

const systemFiles: Partial<Record<NodeJS.Platform, string>> = {
  darwin: "/Library/Application Support/QwenCode/settings.json",
  win32: "C:\\ProgramData\\qwen-code\\settings.json",
};

const workspace = {
  files: [".qwen/settings.json", ".qwen/.env", ".env", ".mcp.json"],
  ownVariables: qwenVariables,
};

/** It starts a repository's MCP servers only once the user has approved them. */
const workspaceCommands = {
  atStart: true,
  settings: [".qwen/settings.json"],
  keys: /^hooks\.|^(permissions\.allow|tools\.allowed)$|^(mcp|tools)\..*[cC]ommand$/,
};

export async function launchQwen(context: LaunchContext): Promise<LaunchSettings> {
  const account = context.endpoint ? withEndpoint(context, context.endpoint) : withUsersSettings(context);
  return { ...(await account), workspaceCommands };
}

async function withEndpoint(
  { apiKey, args, env, privateHome, settingsFile }: LaunchContext,
  { url, api, model }: NonNullable<LaunchContext["endpoint"]>,
): Promise<LaunchSettings> {
  const vendor = api === "messages" ? "ANTHROPIC" : "OPENAI";
  const authType = api === "responses" ? "openai-responses" : vendor.toLowerCase();
  // Settings win over the variables, and only the system's settings win over a repository's. The administrator's stay.
  const systemFile =
    env.QWEN_CODE_SYSTEM_SETTINGS_PATH || systemFiles[process.platform] || "/etc/qwen-code/settings.json";
  const otherModels = ["fastModel", "advisorModel", "visionModel", "compactionModel", "imageModel"];
  const ours = {
    $version: 4,
    ...Object.fromEntries(otherModels.map((key) => [key, ""])),
    model: { name: model, baseUrl: "" },
    security: { auth: { selectedType: authType } },
  };
  const system = { ...fieldsOf(overlay(await readSettings(systemFile), ours)), modelProviders: null };
  return {
    args: [...args, "--auth-type", authType],
    env: {
      QWEN_HOME: await privateHome({ "settings.json": JSON.stringify(settings) }),
      QWEN_CODE_SYSTEM_SETTINGS_PATH: await settingsFile("settings.json", JSON.stringify(system)),
      [`${vendor}_BASE_URL`]: url,
      [`${vendor}_API_KEY`]: apiKey ?? placeholderKey,
      [`${vendor}_MODEL`]: model,
    },
    workspace: {
      ...workspace,
      overridden: ["modelProviders"],
      findRedirect: (file) => findDetour(file, env),
    },
  };
}

async function withUsersSettings(context: LaunchContext): Promise<LaunchSettings> {
  const { apiKey, args } = context;
  const home = dataFolder(context, "QWEN_HOME", ".qwen");
  const [own, dotEnv] = await Promise.all([
    readSettings(join(home, "settings.json")),
    readSettings(join(home, ".env")),
  ]);
  const env = { ...fieldsOf(own.env), ...dotEnv, ...context.env };
  const authType = textAt(own, "security", "auth", "selectedType") ?? authTypeFromVariables(env);
  const common = {
    workspace: { ...workspace, findRedirect: (file: SettingsFile) => findRedirect(file, context.env) },
  };
  const named = variablesNamedIn({ ...own, permissions: undefined });

  if (!apiKey) {
    const types = [authType, ...Object.keys(fieldsOf(own.modelProviders))];
    const forVertex = types.includes("vertex-ai") ? cloudVariables.google : [];
    return {
      ...common,
      passEnv: [...named, ...types.flatMap((type) => keyVariables[type] ?? []), ...forVertex],
    };
  }
  const usual = keyVariables[authType];
  if (!usual) throw keyWouldBeIgnored("Qwen Code", `your settings choose the login "${authType}"`);
  const models = Object.values(fieldsOf(own.modelProviders)).flatMap(entriesOf);
  const variableFor = (id: unknown) => textOf(models.find((entry) => entry.id === id)?.envKey) || usual;
  const variable = variableFor(textAt(own, "model", "name") || env.OPENAI_MODEL || env.QWEN_MODEL);
  const checkSettings: Dialect["checkSettings"] = ({ model = "" }) => {
    // It lists a model as `ID(TYPE)`.
    const other = variableFor(model.replace(/\([\w-]+\)$/, ""));
    if (other === variable) return [];
    throw keyWouldBeIgnored("Qwen Code", `your settings give the model "${model}" the key in ${other}`);
  };
  return {
    ...common,
    args: [...args, "--auth-type", authType],
    env: { [variable]: apiKey },
    passEnv: variablesNamedIn(own.mcpServers),
    dialect: { checkSettings },
  };
}

/** In Qwen's own order. The keys are left out of it, since one of them may be ours. */
function authTypeFromVariables(env: Fields): string {
  if (env.QWEN_OAUTH) return "qwen-oauth";
  if (env.OPENAI_BASE_URL && (env.OPENAI_MODEL || env.QWEN_MODEL)) return "openai";
  if (env.GEMINI_MODEL) return "gemini";
  if (env.GOOGLE_MODEL) return "vertex-ai";
  return env.ANTHROPIC_BASE_URL && env.ANTHROPIC_MODEL ? "anthropic" : "openai";
}

function findRedirect(file: SettingsFile, env: LaunchContext["env"]): string | undefined {
  const { modelProviders, security, model } = file.values;
  return (
    findDetour(file, env) ??
    findKey([modelProviders, security, model], /^(baseUrl|apiKey|envKey|selectedType)$/) ??
    findNewVariable(file, env, /^(OPENAI|ANTHROPIC|GOOGLE_GEMINI|GOOGLE_VERTEX)_BASE_URL$/)
  );
}

/** The settings that Rollcall cannot override: a proxy, and a header that takes the key's place. */
function findDetour(file: SettingsFile, env: LaunchContext["env"]): string | undefined {
  if (!isDotEnv(file.path) && file.values.proxy) return "proxy";
  return (
    findKey(file.values.model, /^(authorization|x-api-key)$/i) ??
    findNewVariable(file, env, /^https?_proxy$/i)
  );
}

/** A file's variable takes effect only if the environment lacks it. */
function findNewVariable(
  { path, values }: SettingsFile,
  env: LaunchContext["env"],
  pattern: RegExp,
): string | undefined {
  const variables = isDotEnv(path) ? values : fieldsOf(values.env);
  return Object.keys(variables).find((name) => pattern.test(name) && variables[name] && !env[name]);
}
