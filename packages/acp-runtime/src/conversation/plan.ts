// Resolves a call's options for a conversation: when it is opened, changed or prompted.
import { realpath } from "node:fs/promises";
import { resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Agent, type AgentEventHandler, RollcallError } from "@rollcall/acp-client";
import { policyNames } from "@rollcall/acp-client/internal";
import { envToWire } from "@rollcall/acp-host/link/internal";
import { chooseEngine, planSession, type Setup, type StoredSettings } from "@rollcall/acp-host/setup";
import { checkAgentOptions, fieldNames, mergeSettings, toSettings } from "@rollcall/acp-host/spec/internal";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { isData, isFields, omit, withoutUndefined } from "@rollcall/helpers";
import { connectAgent } from "../agent.js";
import { isSameData } from "../log/records.js";
import type {
  ConversationChanges,
  ConversationOptions,
  ConversationPromptOptions,
  ConversationSettings,
  RuntimeOptions,
} from "../types/conversation.js";
import type { ConversationSummary, UnreadableConversation } from "../types/events.js";

/** Where a runtime finds its engines, and how it starts them. */
export interface Engines extends Pick<RuntimeOptions, "engines" | "connect"> {
  setup: Setup;
  /** Without a config, a new conversation must name its engine. */
  hasConfig: boolean;
}

/** Where a conversation runs. On a host, `cwd` is that machine's to resolve. */
interface Location {
  engine: string;
  cwd?: string;
  host?: string;
}

/** What is known of a conversation that exists. */
export interface Existing extends Location {
  cwd: string;
  settings: StoredSettings;
}

/** A call's options for one conversation, resolved. */
export interface ConversationPlan {
  location: Location;
  profile: EngineProfile;
  /** To lay over those that the conversation has. */
  settings: ConversationSettings;
  warnings: readonly string[];
  resume?: string;
}

export async function planConversation(
  engines: Engines,
  name: string,
  given: ConversationOptions,
  existing: Existing | undefined,
  { moves = false }: { moves?: boolean } = {},
): Promise<ConversationPlan> {
  const { resume, holdRequests, answerTimeoutMs, ...options } = given;
  checkConversationOptions(given, "resume");
  if (resume !== undefined && existing)
    throw new RollcallError("conversation-exists", `There is already a conversation named ${name}`);
  if (!existing && options.engine === undefined && !engines.hasConfig) {
    const hint = "Name an engine to begin one.";
    throw new RollcallError("conversation-not-found", `There is no conversation named ${name}`, { hint });
  }
  const { host = existing?.host, cwd = options.launch?.cwd } = options;
  const profile = await findProfile(engines, name, { engine: options.engine, host }, existing).catch(
    async (error: unknown) => {
      if (existing && !moves && typeof options.engine === "string")
        await checkSameLocation(name, existing, { engine: options.engine, host });
      throw error;
    },
  );
  const asked = { engine: profile.id, host, cwd };
  if (existing && !moves) await checkSameLocation(name, existing, asked);
  const plan = await planSession(engines.setup, { ...options, engine: profile, host }, existing?.settings);
  const { cwd: _cwd, stateDir, ...launch } = plan.engineOptions;
  return {
    location: { ...asked, cwd: existing?.cwd ?? (host === undefined ? resolve(cwd ?? ".") : cwd) },
    profile,
    settings: withoutUndefined({
      ...plan.sessionOptions,
      deny: plan.deny,
      holdRequests,
      answerTimeoutMs,
      launch: stateDir === engines.setup.stateDir ? launch : { ...launch, stateDir },
    }),
    warnings: plan.warnings,
    resume,
  };
}

async function findProfile(
  { setup, engines }: Engines,
  name: string,
  { engine, host }: Pick<ConversationOptions, "engine" | "host">,
  existing: Existing | undefined,
): Promise<EngineProfile> {
  const wanted = engine ?? existing?.engine;
  if (typeof wanted === "string" && engines) {
    const own =
      typeof engines === "function" ? await engines(wanted) : engines.find(({ id }) => id === wanted);
    if (own) return own;
    throw new RollcallError("unknown-engine", `There is no engine named ${wanted}`);
  }
  try {
    return chooseEngine(setup, { engine: wanted, host });
  } catch (cause) {
    if (engine !== undefined || !existing) throw cause;
    const message = `The conversation ${name} runs on "${existing.engine}", which is no known engine`;
    const hint =
      "If it began with a command, give that again. It is not stored, since it could hold a credential.";
    throw new RollcallError("unknown-engine", message, { hint, cause });
  }
}

/** Starts the conversation's agent. */
export async function launchAgent(
  { setup, connect }: Engines,
  { profile, location: { cwd, host } }: Pick<ConversationPlan, "profile" | "location">,
  launch: EngineOptions = {},
  onEvent?: AgentEventHandler,
): Promise<Agent> {
  if (launch.endpoint?.url.includes("***")) {
    const message = `The conversation runs on the endpoint ${launch.endpoint.url}`;
    throw new RollcallError("invalid-option", message, {
      hint: "Give that endpoint again. A part of its URL is not stored, since it could hold a credential.",
    });
  }
  const engineOptions = { stateDir: setup.stateDir, ...launch, cwd };
  return (
    connect?.(profile, engineOptions, { host }) ??
    connectAgent(setup, { engine: profile, host, engineOptions }, onEvent)
  );
}

/** An agent keeps its sessions by machine and folder, so a conversation that moved would lose its own. */
async function checkSameLocation(
  name: string,
  { engine, cwd, host }: Existing,
  asked: Location,
): Promise<void> {
  const refuse = (difference: string) =>
    new RollcallError("conversation-mismatch", `The conversation ${name} runs ${difference}`, {
      hint: "Leave that out to go on as before, or fork the conversation by replay to move it.",
    });
  if (asked.engine !== engine) throw refuse(`on ${engine}, not ${asked.engine}`);
  if (asked.host !== host) throw refuse(`on ${host ?? "this machine"}, not ${asked.host}`);
  if (asked.cwd !== undefined && asked.cwd !== cwd) {
    const same = host === undefined && (await realFolder(asked.cwd)) === (await realFolder(cwd));
    if (!same) throw refuse(`in ${cwd}, not ${asked.cwd}`);
  }
}

/** `listed` is newest first. On a host, any folder will do unless one is asked for. */
export async function findLatest(
  listed: readonly (ConversationSummary | UnreadableConversation)[],
  { cwd, host, engine }: Partial<Location>,
): Promise<ConversationSummary | undefined> {
  const folder = host === undefined ? await realFolder(cwd ?? ".") : cwd;
  for (const found of listed) {
    if ("error" in found || found.host !== host || found.engine !== (engine ?? found.engine)) continue;
    if (folder === undefined || folder === (host === undefined ? await realFolder(found.cwd) : found.cwd))
      return found;
  }
  return undefined;
}

function realFolder(path: string): Promise<string> {
  return realpath(path).catch(() => resolve(path));
}

export const choiceNames = ["model", "mode", "effort"] as const;

const fixedNames = ["engine", "host", "cwd", "mcpConfig"];

/** `more` names the further options of the call. */
function checkConversationOptions(options: ConversationOptions, ...more: string[]): void {
  const { answerTimeoutMs = 0 } = options;
  checkAgentOptions(options, { others: [...more, "holdRequests", "answerTimeoutMs"] });
  if (!(answerTimeoutMs >= 0))
    throw new RollcallError("invalid-option", "answerTimeoutMs must be zero or more");
}

/** Resolves the options of a call on an open conversation. Rules and allowances add to those that it has. */
export function readChanges(
  changes: ConversationChanges,
  current: ConversationSettings,
): ConversationSettings {
  const { holdRequests, answerTimeoutMs, ...options } = changes;
  checkConversationOptions(changes);
  refuseAny(changes, fixedNames, "can be given only when a conversation is opened");
  return withoutUndefined({ ...toSettings(options, current), holdRequests, answerTimeoutMs });
}

/** A prompt's options, with its policy and its settings resolved. */
export interface ResolvedPromptOptions
  extends Omit<ConversationPromptOptions, "allow" | "deny" | "settings"> {
  settings?: ConversationSettings;
}

export function readPromptOptions(
  { allow, deny, settings, ...options }: ConversationPromptOptions,
  current: ConversationSettings,
): ResolvedPromptOptions {
  const { approve, answerTimeoutMs } = options;
  refuseAny(
    settings ?? {},
    [...policyNames, "allow", "deny", "onEvent"],
    "goes beside `settings`, and not in it",
  );
  return withoutUndefined({
    ...options,
    approve: readChanges({ approve, allow, deny, answerTimeoutMs }, current).approve,
    settings: settings && readChanges(settings, current),
  });
}

/** A schema is for one answer, and must not shape the next client's. */
export function withPromptSettings(
  current: ConversationSettings,
  given: ConversationSettings,
): ConversationSettings {
  return { ...mergeSettings(current, given), outputSchema: given.outputSchema };
}

function refuseAny(options: object, names: readonly string[], why: string): void {
  const name = Object.keys(withoutUndefined(options)).find((key) => names.includes(key));
  if (name !== undefined) throw new RollcallError("invalid-option", `\`${name}\` ${why}.`);
}

const liveNames = [...fieldNames("live"), ...policyNames, "onEvent", "launch"];

export function needsNewAgent(before: ConversationSettings, after: ConversationSettings): boolean {
  const [first = {}, second = {}] = [before, after].map((settings): Record<string, unknown> => {
    const { launch = {} } = settings;
    return { ...omit(settings, liveNames), ...launch, env: envToWire(launch.env) };
  });
  return Object.keys({ ...first, ...second }).some((name) => !isSameSetting(first[name], second[name]));
}

/** A value may have come through a socket, so it is compared as data, and an empty one is none. */
export function isSameSetting(first: unknown, second: unknown): boolean {
  if (!isData(first) || !isData(second)) return isDeepStrictEqual(first, second);
  const orNone = (value: unknown) => (isFields(value) && isSameData(value, {}) ? undefined : value);
  return isSameData(orNone(first), orNone(second));
}
