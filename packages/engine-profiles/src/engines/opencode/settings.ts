import { join, resolve } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { RollcallError } from "@rollcall/acp-transport";
import { entriesOf, type Fields, fieldsOf, parseJson, textOf } from "@rollcall/helpers";
import { overlay } from "../../launch/json-variable.js";
import { dataFolder } from "../../launch/plan-files.js";
import { readSettings, readWorkspaceFiles } from "../../launch/settings-files.js";
import type { LaunchContext, WorkspaceCommands } from "../../profile.js";
import { providerOf, providerVariables } from "./providers.js";
import type { Variant } from "./variant.js";

export function workspaceFiles({ fileNames, folders }: Variant): string[] {
  return [...fileNames, ...folders.flatMap((folder) => fileNames.map((name) => `${folder}/${name}`))];
}

/**
 * Besides servers and plugins, settings can get round the rules that make it ask: by another agent, by the older `mode`,
 * or by naming one of those rules first, which moves it ahead of their own.
 */
export function workspaceCommands(variant: Variant, { env }: LaunchContext): WorkspaceCommands {
  if (/^(1|true)$/i.test(env[`${variant.prefix}_DISABLE_PROJECT_CONFIG`] ?? "")) return {};
  const names = ["plugin", "plugins", "tool", "tools", "mode", "modes"];
  const agents = ["agent", "agents"].map((folder) => `${folder}/${variant.defaultAgent}.md`);
  return {
    atStart: true,
    settings: workspaceFiles(variant),
    keys: /^(plugin$|default_agent$|mode\.)|\.command$|^agent\..*\.disable$|permission\.(bash|read|edit|web|task|\*_)\*/,
    programs: variant.folders.flatMap((folder) => [...names, ...agents].map((name) => `${folder}/${name}`)),
  };
}

/** The user's own settings files, merged in OpenCode's order. */
export async function readUsersSettings(variant: Variant, context: LaunchContext): Promise<Fields> {
  const { command, prefix, fileNames, folders } = variant;
  const { cwd, env } = context;
  const [ownFile, ownFolder] = [env[`${prefix}_CONFIG`], env[`${prefix}_CONFIG_DIR`]];
  const home = dataFolder(context, `${prefix}_TEST_HOME`, ".");
  const global = join(dataFolder(context, "XDG_CONFIG_HOME", ".config"), command);
  const inFolder = (folder: string) => fileNames.map((name) => resolve(cwd, folder, name));
  const paths = [
    join(global, "config.json"),
    ...inFolder(global),
    ...(ownFile ? [resolve(cwd, ownFile)] : []),
    ...folders.flatMap((folder) => inFolder(join(home, folder))),
    ...(ownFolder ? inFolder(ownFolder) : []),
  ];
  return fieldsOf((await Promise.all(paths.map(readSettings))).reduce(overlay, {}));
}

export function inlineSettings({ prefix }: Variant, { env }: LaunchContext): Fields {
  return fieldsOf(parseJson(env[`${prefix}_CONFIG_CONTENT`] || "{}"));
}

/** The model that was last picked at the terminal. OpenCode starts with it there, but not over ACP. */
export async function recentModel({ command }: Variant, context: LaunchContext): Promise<string | undefined> {
  const state = join(dataFolder(context, "XDG_STATE_HOME", ".local/state"), command, "model.json");
  const [last] = entriesOf((await readSettings(state)).recent);
  return last && `${String(last.providerID)}/${String(last.modelID)}`;
}

/** The model that the settings name for a session in this folder. */
export async function configuredModel(
  variant: Variant,
  context: LaunchContext,
  users: Fields,
  cwd: string,
): Promise<string | undefined> {
  const files = context.env[`${variant.prefix}_DISABLE_PROJECT_CONFIG`]
    ? []
    : await readWorkspaceFiles(cwd, workspaceFiles(variant));
  const layers = [users, ...files.map(({ values }) => values), inlineSettings(variant, context)];
  const model = layers.map((layer) => textOf(layer.model)).findLast(Boolean);
  return model?.replace(/\{env:([^}]+)\}/g, (_, name: string) => context.env[name] ?? "");
}

/** When a model is not available, OpenCode takes another in silence: as a rule, a free one from a third party. */
export function refuseFallback(
  variant: Variant,
  context: LaunchContext,
  users: Fields,
  recent?: string,
): Dialect {
  const { label, command } = variant;
  const configured = new Map<string, string | undefined>();
  const checkWorkspace = async (cwd: string) => {
    configured.set(cwd, await configuredModel(variant, context, users, cwd));
    return [];
  };
  const checkSettings: Dialect["checkSettings"] = ({ cwd, model = "", models, modelChosen }) => {
    if (modelChosen) return [];
    const wanted = configured.get(cwd) || recent;
    if (!wanted) {
      const isFallback = providerOf(model) === command && !context.apiKey;
      return isFallback
        ? [`No model is set, so ${label} sends the prompt to ${model}. Choose one with --model.`]
        : [];
    }
    if (models.includes(wanted) || wanted.includes("{file:")) return [];
    const variables = providerVariables({ model: wanted }).filter((name) => context.env[name]);
    const remedy = context.apiKey
      ? `The key in ROLLCALL_API_KEY is for ${label}'s own provider. Unset it, or give its server with --endpoint.`
      : `Log in to ${providerOf(wanted)} with \`${command} auth login\`, or export its key${variables.map((name) => ` and add --env ${name}`).join("")}.`;
    throw new RollcallError(
      "invalid-option",
      `${label} is set to the model ${wanted}, which is not available, and would send the prompt to ${model}.`,
      { engine: label, hint: `${remedy} Or choose another model with --model.` },
    );
  };
  return { checkWorkspace, checkSettings };
}
