import { join } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { RollcallError } from "@rollcall/acp-transport";
import { type Fields, fieldsOf, numberAt, textAt } from "@rollcall/helpers";
import { failedServersIn } from "../../agent-logs.js";
import { placeholderKey } from "../../launch/handover.js";
import { dataFolder, filesUnder } from "../../launch/plan-files.js";
import { cloudVariables } from "../../launch/provider-variables.js";
import { readSettings, variablesNamedIn } from "../../launch/settings-files.js";
import type { LaunchContext, LaunchSettings, ModelApi } from "../../profile.js";
import { checkMode, selectSetting } from "./modes.js";
import { followTurnIn, lookUpFailureIn } from "./turn-record.js";

export const kimiVariables: readonly string[] = ["KIMI_*"];

/** The id under which Kimi lists the model that the variables define. */
const handedModel = "__kimi_env_model__";

/** Where a provider of each type finds a key that its settings lack. */
const keysByType: Readonly<Record<string, readonly string[]>> = {
  openai: ["OPENAI_API_KEY"],
  openai_responses: ["OPENAI_API_KEY"],
  anthropic: ["ANTHROPIC_API_KEY"],
  "google-genai": ["GOOGLE_API_KEY"],
  vertexai: ["VERTEXAI_API_KEY", "GOOGLE_API_KEY", ...cloudVariables.google],
};

/** Kimi passes over a key that comes with no model's name. */
const modelForKey = "kimi-k3";

const failedServerLines = /^(?<time>\S+) ERROR mcp server unavailable +server="?(?<name>.+?)"? transport=/gm;

const planFile = /^sessions\/[^/]+\/[^/]+\/agents\/[^/]+\/plans\/[^/]+\.md$/;

const providerTypes: Partial<Record<ModelApi, string>> = {
  "chat-completions": "openai",
  responses: "openai_responses",
  messages: "anthropic",
};

export async function launchKimi(context: LaunchContext): Promise<LaunchSettings> {
  const home = dataFolder(context, "KIMI_CODE_HOME", ".kimi-code");
  const [servers, config] = await Promise.all([
    readSettings(join(home, "mcp.json")),
    readSettings(join(home, "config.toml")),
  ]);
  const common = {
    workspace: { files: [".mcp.json", ".kimi-code/mcp.json"], ownVariables: kimiVariables },
    passEnv: variablesNamedIn(servers),
    // It gives up on a call of an MCP tool after a minute, whatever progress the tool reports.
    env: {
      KIMI_MCP_TOOL_TIMEOUT_MS:
        context.env.KIMI_MCP_TOOL_TIMEOUT_MS ?? String(numberAt(config.mcp, "tool_timeout_ms") ?? 3_600_000),
    },
  };
  if (!context.apiKey && !context.endpoint) {
    const passEnv = [...common.passEnv, ...providerVariables(config)];
    const readModel: Dialect["readModel"] = (id = "") =>
      id === handedModel ? context.env.KIMI_MODEL_NAME : textAt(config.models, id, "model");
    return { ...common, passEnv, dialect: { ...readingFrom(home), readModel } };
  }
  // Subagents use the secondary model of the user's settings, at its own provider, and no variable overrides that.
  const privateHome = config.secondary_model ? await context.privateHome() : undefined;
  const name = context.endpoint?.model ?? (context.env.KIMI_MODEL_NAME || modelForKey);
  return {
    ...common,
    env: { ...common.env, ...modelVariables(context), ...(privateHome && { KIMI_CODE_HOME: privateHome }) },
    dialect: { ...readingFrom(privateHome ?? home), ...onlyHandedModel(name) },
  };
}

function readingFrom(home: string): Dialect {
  return {
    isPlanFile: filesUnder(home, planFile),
    lookUpFailure: lookUpFailureIn(home),
    followTurn: followTurnIn(home),
    findFailedServers: failedServersIn(join(home, "logs", "kimi-code.log"), failedServerLines),
  };
}

function providerVariables({ providers }: Fields): string[] {
  const keyless = Object.values(fieldsOf(providers))
    .map(fieldsOf)
    .filter((entry) => !entry.api_key && !entry.api_key_env && !entry.oauth);
  return [...variablesNamedIn(providers), ...keyless.flatMap(({ type }) => keysByType[String(type)] ?? [])];
}

/** The models of the user's settings stay on offer, at their own providers, and one can have the same name as ours. */
function onlyHandedModel(name: string): Dialect {
  return {
    readModel: () => name,
    select: (change, send) =>
      selectSetting(
        change.setting === "model" && change.value === name ? { ...change, value: handedModel } : change,
        send,
      ),
    checkSettings(settings) {
      const { model = handedModel } = settings;
      if (model === handedModel) return checkMode(settings);
      const message = `The model "${model}" has its own provider in Kimi Code's settings, so it would not use the key or the endpoint that was handed over.`;
      const hint = `Use the model "${name}", or run without ROLLCALL_API_KEY and --endpoint.`;
      throw new RollcallError("invalid-option", message, { engine: "Kimi Code", hint });
    },
  };
}

/** These make a provider of their own, which shares no credential with the user's and is never saved. */
function modelVariables({ apiKey, endpoint, env }: LaunchContext): LaunchSettings["env"] {
  if (endpoint) {
    return {
      KIMI_MODEL_NAME: endpoint.model,
      KIMI_MODEL_DISPLAY_NAME: undefined,
      KIMI_MODEL_API_KEY: apiKey ?? placeholderKey,
      KIMI_MODEL_BASE_URL: endpoint.url,
      KIMI_MODEL_PROVIDER_TYPE: providerTypes[endpoint.api],
      // Kimi adds these to every request, and they may hold a credential for another server.
      KIMI_CODE_CUSTOM_HEADERS: undefined,
    };
  }
  return { KIMI_MODEL_API_KEY: apiKey, KIMI_MODEL_NAME: env.KIMI_MODEL_NAME || modelForKey };
}
