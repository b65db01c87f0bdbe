import { isDeepStrictEqual } from "node:util";
import { RollcallError } from "@rollcall/acp-client";
import { policyNames } from "@rollcall/acp-client/internal";
import { envToWire } from "@rollcall/acp-host/link/internal";
import { checkAgentOptions, fieldNames, mergeSettings, toSettings } from "@rollcall/acp-host/spec/internal";
import { isData, isFields, omit, withoutUndefined } from "@rollcall/helpers";
import { isSameData } from "../log/records.js";
import type {
  ConversationChanges,
  ConversationOptions,
  ConversationPromptOptions,
  ConversationSettings,
} from "../types/conversation.js";

export const choiceNames = ["model", "mode", "effort"] as const;

const fixedNames = ["engine", "host", "cwd", "mcpConfig"];

/** `more` names the further options of the call. */
export function checkConversationOptions(options: ConversationOptions, ...more: string[]): void {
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
