import { type Approve, type SessionOptions } from "@rollcall/acp-client";
import { checkApproveFor } from "@rollcall/acp-client/internal";
import type { Endpoint, EngineOptions } from "@rollcall/engine-profiles";
import { pick, withoutUndefined } from "@rollcall/helpers";
import { envFromWire } from "../link/shapes.js";
import {
  type AgentOptions,
  fieldNames,
  handlerNames,
  rawLaunchNames,
  type StoredSettings,
} from "./agent-spec.js";

/** Options that have been resolved: those of a session, and how to start its agent. */
export interface AgentSettings extends Omit<SessionOptions, "cwd"> {
  launch?: EngineOptions;
  /** The rules that no later policy lifts. `approve` has them too. */
  deny?: readonly string[];
}

/**
 * Sorts options into the session's and the launch's. Rules and the sandbox's allowances add to those of `base`.
 * What `options` does not speak of is left out, so the result can be laid over other settings.
 */
export function toSettings(options: AgentOptions, base: AgentSettings): AgentSettings {
  const { launch = {}, endpoint, model, env } = options;
  const server = typeof endpoint === "string" ? { url: endpoint } : endpoint;
  const toLaunch = withoutUndefined({
    ...launch,
    ...(pick(withoutUndefined(options), [...fieldNames("launch"), ...rawLaunchNames]) as EngineOptions),
    endpoint: server ? withoutUndefined({ ...server, model: model ?? server.model }) : launch.endpoint,
    env: (env ?? launch.env) && envFromWire({ ...launch.env, ...env }),
    sandbox: addAllowances(options, base.launch?.sandbox),
  });
  return withoutUndefined({
    ...(pick(options, [...fieldNames("session"), ...handlerNames]) as SessionOptions),
    ...addRules(options, base),
    // An endpoint's model is part of the launch, and the session may know it by another name.
    model: server ? undefined : model,
    launch: Object.keys(toLaunch).length > 0 ? toLaunch : undefined,
  });
}

/** `approve` replaces what is allowed, and rules add to that. */
function addRules(options: AgentOptions, base: AgentSettings): Pick<AgentSettings, "approve" | "deny"> {
  if (!(options.approve ?? options.allow ?? options.deny)) return {};
  const level = options.approve ?? base.approve ?? "reads";
  const rules = typeof level === "string" ? { allow: [level] } : level;
  const lasting = union(base.deny, options.deny);
  const allow = [...(rules.allow ?? []).filter((rule) => rule !== "none"), ...(options.allow ?? [])];
  const approve: Approve =
    lasting || options.allow ? { allow, deny: union(lasting, rules.deny) ?? [] } : level;
  // The agent may be on a host, where a rule can name a folder that is not here.
  return { approve: checkApproveFor(approve, { sharesDisk: false }), deny: lasting };
}

function addAllowances(options: AgentOptions, earlier: EngineOptions["sandbox"]): EngineOptions["sandbox"] {
  const { sandbox, launch, additionalDirectories } = options;
  const base = launch?.sandbox ?? earlier;
  if (sandbox === undefined && !(base && additionalDirectories?.length)) return launch?.sandbox;
  if (sandbox === false) return false;
  const [before = {}, asked = {}] = [base, sandbox].map((each) =>
    typeof each === "object" ? each : undefined,
  );
  const merged = { ...before, ...withoutUndefined(asked) };
  const allowances = withoutUndefined({
    ...merged,
    allowWrite: union(before.allowWrite, asked.allowWrite, merged.readOnly ? [] : additionalDirectories),
    allowRead: union(before.allowRead, asked.allowRead),
    allowHosts: union(before.allowHosts, asked.allowHosts),
  });
  return Object.keys(allowances).length === 0 || allowances;
}

export function union(...lists: (readonly string[] | undefined)[]): string[] | undefined {
  const all = new Set(lists.flatMap((list) => list ?? []));
  return all.size > 0 ? [...all] : undefined;
}

/** Lays changes over the settings that an agent has, or that a conversation stored. `undefined` changes nothing. */
export function mergeSettings<Settings extends AgentSettings>(
  current: Settings,
  changes: Settings,
): Settings {
  const [before = {}, asked = {}] = [current.launch, changes.launch];
  const named = changes.model ?? asked.endpoint?.model;
  const earlier = current.model ?? before.endpoint?.model;
  const changesModel = named !== undefined && earlier !== undefined && named !== earlier;
  // The key that was given for one server must not go to another.
  const isSameServer = !asked.endpoint || asked.endpoint.url === before.endpoint?.url;
  const server = isSameServer ? join(before.endpoint, asked.endpoint) : asked.endpoint;
  return {
    ...current,
    ...withoutUndefined(changes),
    // A resumed session keeps its model, whatever the endpoint's now is. Each model has efforts of its own.
    ...(changesModel && { model: named, effort: changes.effort }),
    config: join(current.config, changes.config),
    launch: withoutUndefined({
      ...before,
      ...withoutUndefined(asked),
      apiKey: asked.apiKey ?? (isSameServer ? before.apiKey : undefined),
      endpoint:
        server &&
        withoutUndefined({
          ...server,
          apiKey: asked.endpoint?.apiKey ?? asked.apiKey ?? server.apiKey,
          model: asked.endpoint?.model ?? changes.model ?? before.endpoint?.model,
        }),
      env: (before.env ?? asked.env) && { ...before.env, ...asked.env },
      timeouts: join(before.timeouts, asked.timeouts),
      secrets: union(before.secrets, asked.secrets),
    }),
  };
}

function join<Value extends object>(before: Value | undefined, asked: Value | undefined): Value | undefined {
  return before && asked ? { ...before, ...withoutUndefined(asked) } : (asked ?? before);
}

/** The endpoint is stored so that forgetting to give it again never sends a private conversation to the vendor. */
export function settingsToStore(settings: AgentSettings): StoredSettings {
  const { endpoint, sandbox } = settings.launch ?? {};
  return {
    ...pick({ ...settings, ...settings.launch }, fieldNames("stored")),
    endpoint: endpoint && { url: maskCredentials(endpoint.url), api: endpoint.api, model: endpoint.model },
    sandbox: sandbox || undefined,
  };
}

export function settingsFromStored({ endpoint, sandbox, ...stored }: StoredSettings): AgentSettings {
  const launch = withoutUndefined({ endpoint: endpoint as Endpoint | undefined, sandbox });
  return toSettings({ ...stored, launch }, {});
}

/** A user name or a query can be a credential. */
function maskCredentials(url: string): string {
  return url.replace(/(?<=^[^/]*\/\/)[^/?]*@/, "***@").replace(/\?.*/s, "?***");
}
