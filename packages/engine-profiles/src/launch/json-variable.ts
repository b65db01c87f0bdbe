import { RollcallError } from "@rollcall/acp-transport";
import { isFields, parseJson } from "@rollcall/helpers";
import type { LaunchContext } from "../profile.js";

type Settings = Readonly<Record<string, unknown>>;

/** The value of a variable that holds an engine's settings as JSON: the user's, with ours laid over them. */
export function extendJsonVariable(env: LaunchContext["env"], name: string, ours: Settings): string {
  const theirs = parseJson(env[name] || "{}");
  if (!isFields(theirs)) {
    // The value stays out of the message, since it may hold a credential.
    throw new RollcallError("invalid-option", `${name} must hold a JSON object, with no comments in it`);
  }
  return JSON.stringify(overlay(theirs, ours));
}

/** Merges objects at every depth. Any other value of `over` takes the place of what is under it. */
export function overlay(under: unknown, over: unknown): unknown {
  if (!isFields(under) || !isFields(over)) return over ?? under;
  const merged = Object.entries(over).map(([key, value]) => [key, overlay(under[key], value)]);
  return { ...under, ...Object.fromEntries(merged) };
}
