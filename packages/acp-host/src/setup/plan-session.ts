import type { Approve, SessionOptions } from "@rollcall/acp-client";
import { checkApproveFor } from "@rollcall/acp-client/internal";
import type { Endpoint, EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { isSecretValue, withoutUndefined } from "@rollcall/helpers";
import { chooseEngine, type EngineChoice } from "./choose-engine.js";
import { configuredServers, type EarlierSettings, withConfiguredSettings } from "./engine-settings.js";
import type { Setup } from "./load-setup.js";
import { protectedPathsOf } from "./protected-paths.js";

export interface SessionRequest extends EngineChoice, Omit<EngineOptions, "endpoint">, SessionOptions {
  /** A model server, which gets `model` and the key. */
  endpoint?: string | Endpoint;
  /** Rules to allow, beside `approve` or the config's. */
  allow?: readonly string[];
  /** Rules to refuse. What the config denies always stays denied. */
  deny?: readonly string[];
  /** A file of the form `{ "mcpServers": { … } }`, whose servers are added to `mcpServers`. */
  mcpConfig?: string;
}

/** The arguments for a host's `connect`, and for the agent's `newSession`. */
export interface SessionPlan {
  engine: EngineProfile;
  engineOptions: EngineOptions;
  sessionOptions: SessionOptions;
  /** What was asked for and has no effect. Show these to the user. */
  warnings: readonly string[];
}

/** Completes a request from the config's defaults and `ROLLCALL_API_KEY`, as the command does. It starts nothing. */
export async function planSession(
  setup: Setup,
  given: SessionRequest = {},
  earlier?: EarlierSettings,
): Promise<SessionPlan> {
  const engine = chooseEngine(setup, given);
  const request = { ...given, ...withConfiguredSettings(setup, engine, given, earlier) };
  const { engine: _engine, host, approve, allow, deny, mcpConfig, mcpServers, model, ...rest } = request;
  const { additionalDirectories, mode, effort, config, instructions, outputSchema, ...others } = rest;
  const { onPermission, onQuestion, onEvent, ...launch } = others;
  const settings = { additionalDirectories, mode, effort, config, instructions, outputSchema };
  const handlers = { onPermission, onQuestion, onEvent };
  const variables = { ...process.env, ...given.env };
  const fromFile =
    mcpConfig === undefined
      ? undefined
      : await (await import("./mcp-config.js")).readMcpConfig(mcpConfig, variables);
  const asked = [...(mcpServers ?? []), ...(fromFile?.servers ?? [])];
  const configured = await configuredServers(setup, engine, variables);
  const servers = [
    ...asked,
    ...configured.servers.filter((server) => !asked.some(({ name }) => name === server.name)),
  ];
  const confinement = mergeSandbox(request, setup.defaults.sandbox);
  return {
    engine,
    warnings: [...(fromFile?.warnings ?? []), ...configured.warnings],
    engineOptions: {
      ...withKeyAndEndpoint(engine, launch, model),
      stateDir: launch.stateDir ?? setup.stateDir,
      ...confinement,
      // A host adds these for its agents, but a task's check is confined from these options alone.
      ...(confinement.sandbox &&
        host === undefined && {
          protectedPaths: [...protectedPathsOf(setup), ...(launch.protectedPaths ?? [])],
        }),
    },
    sessionOptions: {
      ...settings,
      ...handlers,
      approve: mergeApproval(
        { approve, allow, deny, host },
        (host && setup.approveOnHosts) || setup.defaults.approve,
      ),
      mcpServers: servers.length > 0 ? servers : mcpServers,
      // An endpoint's model is part of the launch, and the session may know it by another name.
      model: launch.endpoint === undefined ? model : undefined,
    },
  };
}

export function keyFromEnvironment(): string | undefined {
  return process.env.ROLLCALL_API_KEY?.trim() || undefined;
}

function withKeyAndEndpoint(engine: EngineProfile, launch: SessionRequest, model?: string): EngineOptions {
  const key = keyFromEnvironment();
  const server = typeof launch.endpoint === "string" ? { url: launch.endpoint } : launch.endpoint;
  return {
    ...launch,
    // Unset, and not withheld: the engine has the key under a name of its own, and no hint must say otherwise.
    env: { ...(key && (engine.takes?.apiKey || server) && { ROLLCALL_API_KEY: undefined }), ...launch.env },
    // The key may be set for a whole shell, so an engine that takes none is no mistake.
    apiKey: launch.apiKey ?? (engine.takes?.apiKey ? key : undefined),
    endpoint: server && {
      ...server,
      apiKey: server.apiKey ?? launch.apiKey ?? key,
      model: model ?? server.model,
    },
    secrets: [...(launch.secrets ?? []), ...(key && isSecretValue(key) ? [key] : [])],
  };
}

/** The request's allowances add to the config's, and so do the session's further folders. */
function mergeSandbox(
  { sandbox, additionalDirectories }: SessionRequest,
  configured: EngineOptions["sandbox"],
): Pick<EngineOptions, "sandbox"> {
  if (sandbox === false || !(sandbox || configured)) return {};
  const [base, asked] = [configured, sandbox].map((given) => (typeof given === "object" ? given : {}));
  const merged = { ...base, ...withoutUndefined(asked ?? {}) };
  for (const key of ["allowWrite", "allowRead", "allowHosts"] as const) {
    const folders = key === "allowWrite" && !merged.readOnly ? additionalDirectories : [];
    const all = [base?.[key], asked?.[key], folders].flatMap((list) => list ?? []);
    if (all.length > 0) merged[key] = [...new Set(all)];
  }
  return { sandbox: Object.keys(merged).length > 0 ? merged : sandbox || true };
}

/** `approve` replaces what the config allows, and rules add to that. */
function mergeApproval(request: SessionRequest, configured: Approve = "reads"): Approve {
  const rulesOf = (approve: Approve) =>
    typeof approve === "string" ? { allow: [approve], deny: [] } : approve;
  const base = request.approve ?? configured;
  const denials = [rulesOf(configured).deny, rulesOf(base).deny, request.deny];
  const deny = [...new Set(denials.flatMap((rules) => rules ?? []))];
  const allow = [...(rulesOf(base).allow ?? []).filter((rule) => rule !== "none"), ...(request.allow ?? [])];
  const merged = deny.length === 0 && !request.allow ? base : { allow, deny };
  return checkApproveFor(merged, { sharesDisk: request.host === undefined });
}
