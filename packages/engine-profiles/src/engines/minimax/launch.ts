import { join, resolve } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { type Fields, fieldsOf, RollcallError, textAt, textOf, valueAt } from "@rollcall/helpers";
import { placeholderKey } from "../../launch/handover.js";
import { dataFolder } from "../../launch/plan-files.js";
import { readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings, ModelApi } from "../../profile.js";
import { askingDialect, askingHooks } from "./approval.js";
import { readingLogs } from "./logs.js";
import { prepareForSandbox, urlVariable } from "./sandbox.js";

export const minimaxVariables: readonly string[] = ["MCODE_*"];

/** Told to `scrub`, it keeps a few variables from the commands that it runs. For this one it has no other use. */
const keyVariable = "ANTHROPIC_FOUNDRY_API_KEY";
const keyReference = `\${${keyVariable}}`;
const endpointProvider = "custom_provider:rollcall";

const apiNames: Partial<Record<ModelApi, string>> = {
  "chat-completions": "openai-completions",
  responses: "openai-responses",
  messages: "anthropic-messages",
};

const workspace = { files: [".mcp.json"], ownVariables: minimaxVariables };

export async function launchMinimax(context: LaunchContext): Promise<LaunchSettings> {
  const folder = usersFolder(context);
  const config = await readSettings(join(folder, "config.yaml"));
  if (context.endpoint) return withEndpoint(context, context.endpoint, config);
  const [, provider = ""] = /^custom_provider:([^/]+)/.exec(textOf(config.defaultModel) ?? "") ?? [];
  if (context.apiKey) {
    const unused = `Your provider "${provider}" is not used, because the key in ROLLCALL_API_KEY is for MiniMax's API.`;
    const minimax_api = { baseURL: textAt(config, "minimax_api", "baseURL"), apiKey: keyReference };
    const settings = await inPrivateFolder(context, { minimaxModelSource: "minimax_api_key", minimax_api });
    return {
      ...settings,
      env: { ...settings.env, [urlVariable]: minimax_api.baseURL },
      warnings: provider ? [unused] : [],
    };
  }
  const explainAuthFailure = (message: string) => {
    const [, name] = /custom_provider:(\S+) upstream error/.exec(message) ?? [];
    return name && `Check the key of the provider "${name}" in ${join(folder, "config.yaml")}.`;
  };
  return {
    workspace,
    env: {
      ...(await prepareForSandbox(context, folder)),
      [urlVariable]: textAt(config, "custom_provider", provider, "options", "baseURL"),
    },
    passEnv: variablesNamedIn([config, await readSettings(join(folder, "mcp.json"))]),
    dialect: { ...askingDialect(folder, context.env), ...readingLogs(folder), explainAuthFailure },
  };
}

/** In its own order: a variable that names the folder wins over a profile. */
function usersFolder(context: LaunchContext): string {
  const { args, cwd, env } = context;
  const named = env.MINIMAX_DATA_DIR?.trim() || env.MAVIS_DATA_DIR?.trim();
  if (named) return resolve(cwd, named);
  const profile = /(?:^|\0)--profile[=\0]([^\0]+)/.exec(args.join("\0"))?.[1] ?? env.MINIMAX_PROFILE;
  const isDefault = !profile || profile === "default";
  return dataFolder(context, "MINIMAX_DATA_DIR", isDefault ? ".minimax" : `.minimax-${profile}`);
}

async function withEndpoint(
  context: LaunchContext,
  { url, api, model = "" }: NonNullable<LaunchContext["endpoint"]>,
  config: Fields,
): Promise<LaunchSettings> {
  // The user's own entry for this server knows its other models, and how large their context is.
  const own = Object.values(fieldsOf(config.custom_provider)).find(
    (entry) => textAt(entry, "options", "baseURL") === url,
  );
  const ownModels = fieldsOf(valueAt(own, "models"));
  // Without `support_image`, it leaves an image out of the prompt and does not say so.
  const models = [model, ...Object.keys(ownModels)].map((id) => [
    id,
    { capabilities: { support_image: true }, limit: valueAt(ownModels[id], "limit") },
  ]);
  const settings = await inPrivateFolder(context, {
    defaultModel: `${endpointProvider}/${model}`,
    custom_provider: {
      rollcall: {
        api: apiNames[api],
        options: { baseURL: url, apiKey: keyReference },
        models: Object.fromEntries(models),
      },
    },
  });
  return {
    ...settings,
    // It would still call its vendor, for telemetry and for the list of models.
    env: { ...settings.env, MCODE_OFFLINE: "1" },
    dialect: { ...settings.dialect, select: selectAtEndpoint },
  };
}

/** Its vendor's models stay on offer, and would take the prompt away from the endpoint. */
const selectAtEndpoint: NonNullable<Dialect["select"]> = ({ setting, value, session }, send) => {
  if (setting !== "model") return send(value);
  const prefix = `${endpointProvider}/`;
  const offered = session.models.map(({ id }) => id).filter((id) => id.startsWith(prefix));
  const id = [value, prefix + value].find((name) => offered.includes(name));
  if (id !== undefined) return send(id);
  const names = offered.map((name) => name.slice(prefix.length)).join(", ");
  const message = `MiniMax Code does not offer the model "${value}" at this endpoint. It offers: ${names}`;
  return Promise.reject(new RollcallError("invalid-option", message, { engine: "MiniMax Code" }));
};

/** It takes its settings from no flag or variable, so each set of them has a data folder of its own. */
async function inPrivateFolder(context: LaunchContext, provider: Fields): Promise<LaunchSettings> {
  const { apiKey, env, privateHome } = context;
  const config = JSON.stringify({
    ...provider,
    permissionMode: "default",
    // A title costs a model request.
    sessionTitle: { enabled: false },
    dataContribution: { enabled: false },
  });
  const digest = await crypto.subtle.digest("SHA-256", Buffer.from(config));
  const name = Buffer.from(digest, 0, 8).toString("hex");
  const home = await privateHome({ [`${name}/config.yaml`]: config, [`${name}/hooks.json`]: askingHooks });
  const folder = join(home, name);
  return {
    workspace,
    env: {
      ...(await prepareForSandbox(context, folder)),
      MINIMAX_DATA_DIR: folder,
      MAVIS_DATA_DIR: undefined,
      MAVIS_BASH_ENV_SANITIZE: env.MAVIS_BASH_ENV_SANITIZE ?? "scrub",
      [keyVariable]: apiKey ?? placeholderKey,
    },
    dialect: {
      ...askingDialect(folder, context.env),
      ...readingLogs(folder),
      subagentsAsk: true,
      explainAuthFailure: () =>
        `${apiKey ? "Check the key" : "Put the endpoint's key"} in ROLLCALL_API_KEY (the apiKey option).`,
    },
  };
}
