import { type McpServer, RollcallError, type SessionOptions } from "@rollcall/acp-client";
import { checkApproveFor } from "@rollcall/acp-client/internal";
import { childEnvironment } from "@rollcall/acp-transport";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { isSecretValue, lookUp, secretsOfSettings, withoutUndefined } from "@rollcall/helpers";
import { envFromWire } from "../link/shapes.js";
import { chooseEngine } from "../setup/choose-engine.js";
import type { ConfiguredSettings } from "../setup/config/schema.js";
import type { Setup } from "../setup/load-setup.js";
import { type AgentOptions, checkAgentOptions, type StoredSettings } from "./agent-spec.js";
import { toSettings, union } from "./settings.js";

/** The arguments for a host's `connect`, and for the agent's `newSession`. */
export interface SessionPlan {
  engine: EngineProfile;
  host?: string;
  engineOptions: EngineOptions;
  sessionOptions: SessionOptions;
  /** The rules that no later policy may lift. */
  deny?: readonly string[];
  /** What was asked for and has no effect. Show these to the user. */
  warnings: readonly string[];
}

/**
 * Checks the options, and decides which value wins: the caller's, else what a conversation has `stored`, else the
 * config's. A stored value is left out of the plan, since the conversation has it. It starts nothing.
 */
export async function planSession(
  setup: Setup,
  options: AgentOptions = {},
  stored: StoredSettings = {},
): Promise<SessionPlan> {
  checkAgentOptions(options);
  const { host } = options;
  const engine = chooseEngine(setup, options);
  const configured = settingsOf(setup, engine);
  const level = (host && setup.approveOnHosts) || setup.defaults.approve;
  const base = {
    approve: level,
    deny: typeof level === "object" ? level.deny : undefined,
    launch: { sandbox: stored.sandbox ?? setup.defaults.sandbox },
  };
  const { servers, warnings } = await gatherServers(setup, engine, options);
  const filled = withDefaults({ ...options, mcpServers: servers }, configured, stored);
  const {
    launch = {},
    deny,
    ...sessionOptions
  } = toSettings({ ...filled, approve: filled.approve ?? level ?? "reads" }, base);
  checkApproveFor(sessionOptions.approve, { sharesDisk: host === undefined });

  const sandbox = launch.sandbox ?? (stored.sandbox ? undefined : setup.defaults.sandbox || undefined);
  const engineOptions = withoutUndefined({
    ...withKey(setup, engine, launch, stored),
    sandbox,
    stateDir: launch.stateDir ?? setup.stateDir,
    prices: (launch.prices ?? setup.prices) && { ...setup.prices, ...launch.prices },
    // A host adds these for its agents, but a task's check is confined from these options alone.
    ...((sandbox ?? stored.sandbox) &&
      host === undefined && { protectedPaths: union(setup.protectedPaths, launch.protectedPaths) }),
  });
  const plan = { engine, host, engineOptions, sessionOptions, deny, warnings };
  setup.masker?.add(secretsOfPlan(plan));
  return plan;
}

/** Every credential that the agent or its MCP servers are given. */
export function secretsOfPlan({
  engine,
  engineOptions,
  sessionOptions,
}: Pick<SessionPlan, "engine" | "engineOptions" | "sessionOptions">): string[] {
  const { apiKey = "", endpoint, secrets = [] } = engineOptions;
  return [
    ...[apiKey, endpoint?.apiKey ?? ""].filter(isSecretValue),
    // A stand-in such as `x` would take that letter out of every text.
    ...secrets.filter((secret) => secret.length > 4),
    ...[engine, engineOptions, endpoint, ...(sessionOptions.mcpServers ?? [])].flatMap(secretsOfSettings),
  ];
}

/** A command that was given by its path can have the id of an engine, and is still no entry of the config. */
function settingsOf(setup: Setup, engine: EngineProfile): ConfiguredSettings {
  const isEntry = "origin" in engine && engine.origin === "config";
  return (isEntry && lookUp(setup.engineSettings, engine.id)) || {};
}

function withDefaults(
  options: AgentOptions,
  configured: ConfiguredSettings,
  stored: StoredSettings,
): AgentOptions {
  const asked = options.endpoint ?? options.launch?.endpoint;
  const hasModel =
    (typeof asked === "object" ? asked.model : undefined) ?? stored.model ?? stored.endpoint?.model;
  return {
    ...withoutUndefined({
      model: hasModel === undefined ? configured.model : undefined,
      mode: stored.mode === undefined ? configured.mode : undefined,
      effort: stored.effort === undefined ? configured.effort : undefined,
      endpoint:
        !asked && isConfiguredServer(stored.endpoint?.url, configured) ? configured.endpoint : undefined,
    }),
    ...withoutUndefined(options),
  };
}

/** A stored URL has its credentials masked, and is taken to be the configured one. */
function isConfiguredServer(url: string | undefined, { endpoint }: ConfiguredSettings): boolean {
  return url === undefined || url === endpoint || (endpoint !== undefined && url.includes("***"));
}

/** The caller's key, else the config's for the configured server and no other, else `ROLLCALL_API_KEY`. */
function withKey(
  setup: Setup,
  engine: EngineProfile,
  launch: EngineOptions,
  stored: StoredSettings,
): EngineOptions {
  const configured = settingsOf(setup, engine);
  const server = launch.endpoint ?? stored.endpoint;
  const own =
    launch.apiKey ?? (isConfiguredServer(server?.url, configured) ? readKey(engine, configured) : undefined);
  const general = setup.apiKey();
  const variables = Object.values(setup.engineSettings).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
  const withheld = variables.length > 0 ? childEnvironment().withheld : [];
  // The key may be set for a whole shell, so an engine that takes none is no mistake.
  const taken = engine.takes?.apiKey || server ? general : undefined;
  const unset = [
    // No agent inherits a configured key, even if its variable's name does not look like a credential's.
    ...variables.filter((name) => !withheld.includes(name)),
    // Unset, and not withheld: the engine has the key under a name of its own, and no hint must say otherwise.
    ...(taken ? ["ROLLCALL_API_KEY"] : []),
  ];
  const keys = variables.flatMap((name) => process.env[name]?.trim() || []);
  return {
    ...launch,
    env:
      unset.length > 0
        ? { ...Object.fromEntries(unset.map((name) => [name, undefined])), ...launch.env }
        : launch.env,
    apiKey: own ?? taken,
    endpoint: launch.endpoint && { ...launch.endpoint, apiKey: launch.endpoint.apiKey ?? own ?? taken },
    secrets: union(launch.secrets, keys, general && isSecretValue(general) ? [general] : []),
  };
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

/** The caller's MCP servers, those of its file, and those of the config that have other names. */
async function gatherServers(
  setup: Setup,
  engine: EngineProfile,
  { mcpServers, mcpConfig, env }: AgentOptions,
): Promise<{ servers: readonly McpServer[] | undefined; warnings: string[] }> {
  const configured = settingsOf(setup, engine).mcpServers;
  if (mcpConfig === undefined && !configured) return { servers: mcpServers, warnings: [] };
  const { readMcpConfig, readMcpServers } = await import("../setup/mcp-config.js");
  const variables = { ...process.env, ...envFromWire(env) };
  const ofFile = mcpConfig === undefined ? undefined : await readMcpConfig(mcpConfig, variables);
  const file = setup.configFile;
  const ofConfig =
    configured &&
    readMcpServers({ mcpServers: configured }, variables, {
      file,
      errorAt: (_, problem, hint) =>
        new RollcallError("invalid-config", `${file}: engines.${engine.id}.${problem}`, { hint }),
    });
  const asked = [...(mcpServers ?? []), ...(ofFile?.servers ?? [])];
  const added = (ofConfig?.servers ?? []).filter((server) => !asked.some(({ name }) => name === server.name));
  return {
    servers: [...asked, ...added],
    warnings: [...(ofFile?.warnings ?? []), ...(ofConfig?.warnings ?? [])],
  };
}
