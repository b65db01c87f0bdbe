import { type McpServer, RollcallError } from "@rollcall/acp-client";
import { childEnvironment } from "@rollcall/acp-transport";
import type { Endpoint, EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { lookUp } from "@rollcall/helpers";
import type { ConfiguredSettings } from "./config/types.js";
import type { Setup } from "./load-setup.js";

/** The parts of a session's request that the config has a say in. */
interface Asked
  extends Pick<ConfiguredSettings, "model" | "mode" | "effort">,
    Pick<EngineOptions, "apiKey" | "env" | "secrets"> {
  endpoint?: string | Endpoint;
}

/** What a stored conversation has chosen already. It goes on with those, whatever the config says. */
export interface EarlierSettings extends Pick<ConfiguredSettings, "model" | "mode" | "effort"> {
  endpoint?: { url: string; model?: string };
}

/** Fills in what a request leaves unsaid from the engine's entry in the config. */
export function withConfiguredSettings(
  setup: Setup,
  engine: EngineProfile,
  request: Asked,
  earlier: EarlierSettings = {},
): Asked {
  const settings = settingsOf(setup, engine);
  const askedUrl = typeof request.endpoint === "string" ? request.endpoint : request.endpoint?.url;
  const askedModel =
    request.model ?? (typeof request.endpoint === "object" ? request.endpoint.model : undefined);
  // The configured key is for the configured server, and goes to no other.
  const url = askedUrl ?? earlier.endpoint?.url ?? settings.endpoint;
  // A stored URL has its credentials masked, and is taken to be the configured one.
  const isConfiguredServer =
    url === settings.endpoint || Boolean(!askedUrl && settings.endpoint && url?.includes("***"));
  const unlessChosen = (chosen: string | undefined, configured: string | undefined) =>
    chosen === undefined ? configured : undefined;
  return {
    model: askedModel ?? unlessChosen(earlier.model ?? earlier.endpoint?.model, settings.model),
    mode: request.mode ?? unlessChosen(earlier.mode, settings.mode),
    effort: request.effort ?? unlessChosen(earlier.effort, settings.effort),
    endpoint: request.endpoint ?? (isConfiguredServer ? settings.endpoint : undefined),
    apiKey: request.apiKey ?? (isConfiguredServer ? readKey(engine, settings) : undefined),
    ...withoutConfiguredKeys(setup, request),
  };
}

export async function configuredServers(
  setup: Setup,
  engine: EngineProfile,
  variables: NodeJS.ProcessEnv,
): Promise<{ servers: McpServer[]; warnings: string[] }> {
  const { mcpServers } = settingsOf(setup, engine);
  if (!mcpServers) return { servers: [], warnings: [] };
  const { readMcpServers } = await import("./mcp-config.js");
  const file = setup.configFile;
  return readMcpServers({ mcpServers }, variables, {
    file,
    errorAt: (_, problem, hint) =>
      new RollcallError("invalid-config", `${file}: engines.${engine.id}.${problem}`, { hint }),
  });
}

/** A command that was given by its path can have the id of an engine, and is still no entry of the config. */
function settingsOf(setup: Setup, engine: EngineProfile): ConfiguredSettings {
  const isEntry = "origin" in engine && engine.origin === "config";
  return (isEntry && lookUp(setup.engineSettings, engine.id)) || {};
}

function readKey({ id }: EngineProfile, { apiKeyEnv }: ConfiguredSettings): string | undefined {
  if (apiKeyEnv === undefined) return undefined;
  const key = process.env[apiKeyEnv]?.trim();
  if (key) return key;
  // A key that was pasted in place of the name must not be printed.
  const variable = /^[A-Z_][A-Z\d_]*$/.test(apiKeyEnv) ? apiKeyEnv : "the variable that apiKeyEnv names";
  throw new RollcallError("invalid-config", `The key for ${id} should be in ${variable}, which is not set`, {
    hint: `Export it, or remove engines.${id}.apiKeyEnv from the config.`,
  });
}

/** No agent inherits a variable that holds a configured key, even if its name does not look like a credential's. */
function withoutConfiguredKeys(setup: Setup, request: Asked): Pick<Asked, "env" | "secrets"> {
  const names = Object.values(setup.engineSettings ?? {}).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
  if (names.length === 0) return {};
  const { withheld } = childEnvironment();
  const unset = names.filter((name) => !withheld.includes(name)).map((name) => [name, undefined]);
  return {
    env: { ...Object.fromEntries(unset), ...request.env },
    secrets: [...(request.secrets ?? []), ...names.flatMap((name) => process.env[name]?.trim() || [])],
  };
}
