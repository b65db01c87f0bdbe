import { createHash } from "node:crypto";
import { type Attachment, RollcallError } from "@rollcall/acp-client";
import { withoutPolicy } from "@rollcall/acp-client/internal";
import {
  approve,
  type Contract,
  envToWire,
  maybe,
  nothing,
  passedOn,
  type WireError,
  wireError,
} from "@rollcall/acp-host/link/internal";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { isData, omit, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import manifest from "../../package.json" with { type: "json" };
import type {
  ConversationControls,
  ConversationPromptOptions,
  ConversationSettings,
} from "../types/conversation.js";
import type { RequestAnswer } from "../types/events.js";

/** Both ends must have the same version. The last number goes up with any change to the calls that an older peer would misread. */
export const ownerVersion: string = `${manifest.version}+2`;

export interface OwnerState
  extends Pick<ConversationControls, "engine" | "cwd" | "host" | "settings" | "session"> {
  seq: number;
  isIdle: boolean;
}

/** Hashes of what the owner starts its agent from, so that a client can tell if its own differs. */
export interface LaunchPrint {
  profile: string;
  /** The profile's `passEnv`, and a hash of each of the owner's variables that it names. */
  passEnv: readonly string[];
  variables: Readonly<Record<string, string>>;
}

type WireSettings = NonNullable<ConversationPromptOptions["settings"]>;
type WireOptions = Omit<ConversationPromptOptions, "signal" | "settings" | "allow" | "deny" | `on${string}`>;

/** Each call's params and result. Events are not sent: a client reads them from the log, so it cannot slow the owner. */
export interface OwnerCalls {
  hello: [{ token: string }, OwnerState & { print: LaunchPrint; runsTasks: boolean }];
  state: [object, OwnerState];
  /** With `ifIdle`, a busy owner answers at once, and the settings wait for the client's prompt. */
  start: [{ settings: WireSettings; ifIdle: boolean }, OwnerState];
  /** Answers with the turn's id once the prompt is on disk. */
  prompt: [{ text: string; options: WireOptions; settings: WireSettings }, string];
  /** Answers once the task is accepted. `task` is for the owner's runner to read. */
  task: [{ task: object; options: WireOptions; settings: WireSettings }, void];
  answer: [{ id: string; answer: RequestAnswer }, void];
  inject: [{ text: string; turnId: string }, boolean];
  steer: [{ text: string; turnId?: string }, { delivery: "injected" | "queued"; queuedId?: string }];
  cancel: [{ turnId?: string }, { turnId?: string }];
  stop: [object, void];
}

const text = z.string();
/** The conversation checks them against the spec's schema. */
const settings = passedOn<WireSettings>();
const turn = z.strictObject({ turnId: maybe(text) });

/** Strict, so that an option that this owner would not apply is refused. */
export const promptOptions: z.ZodMiniType<WireOptions> = z.strictObject({
  attachments: maybe(z.array(passedOn<Attachment>())),
  key: maybe(text),
  replaces: maybe(text),
  collect: maybe(z.boolean()),
  outputSchema: maybe(z.record(text, z.unknown())),
  approve: maybe(approve),
  holdRequests: maybe(z.boolean()),
  answerTimeoutMs: maybe(z.number()),
});

export const ownerContract: Contract<OwnerCalls> = {
  hello: [z.strictObject({ token: text }), passedOn<OwnerCalls["hello"][1]>()],
  state: [z.strictObject({}), passedOn<OwnerState>()],
  start: [z.strictObject({ settings, ifIdle: z.boolean() }), passedOn<OwnerState>()],
  prompt: [z.strictObject({ text, options: promptOptions, settings }), text],
  task: [z.strictObject({ task: passedOn<object>(), options: promptOptions, settings }), nothing],
  // The open request knows which answers fit it.
  answer: [z.strictObject({ id: text, answer: z.custom<RequestAnswer>() }), nothing],
  inject: [z.strictObject({ text, turnId: text }), z.boolean()],
  steer: [z.extend(turn, { text }), passedOn<OwnerCalls["steer"][1]>()],
  cancel: [turn, turn],
  stop: [z.strictObject({}), nothing],
};

/** What the owner tells its clients. */
export interface ClientCalls {
  /** It cannot write the log, where a client would otherwise wait for its turn's end. */
  logFailed: [WireError, void];
}

export const clientContract: Contract<ClientCalls> = { logFailed: [wireError, nothing] };

/** The settings without those that each prompt has for itself. It refuses any that cannot travel. */
export function sendableSettings({ launch, ...given }: ConversationSettings): WireSettings {
  const settings = omit(withoutPolicy(given), ["deny", "onEvent"]);
  const sent = launch && omit(launch, ["signal", "env"]);
  refuseUnsendable({ ...settings, ...sent });
  // JSON would lose a variable to unset, and the spec's own `env` takes `null` for one.
  return withoutUndefined({ ...settings, launch: sent, env: launch?.env && envToWire(launch.env) });
}

export function refuseUnsendable(options: object): void {
  const [name] = Object.entries(options).find(([, value]) => !isData(value)) ?? [];
  if (name !== undefined)
    throw new RollcallError("unsupported", `The option ${name} cannot be sent to an owner process`);
}

export function profilePrint({ command, args, env }: EngineProfile): string {
  return hash(JSON.stringify([command, args, env]));
}

/** The variables that the engine takes its account and endpoint from. */
export function variablePrints(passEnv: readonly string[]): Record<string, string> {
  const isPassed = (name: string) =>
    passEnv.some((pattern) =>
      pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern,
    );
  return Object.fromEntries(
    Object.entries(process.env).flatMap(([name, value = ""]) =>
      isPassed(name) ? [[name, hash(value)]] : [],
    ),
  );
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}
