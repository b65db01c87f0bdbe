// What of a task's options is written down, and how it comes back.
import { resolve } from "node:path";
import type { RollcallError } from "@rollcall/acp-client";
import { chooseEngine, type Setup } from "@rollcall/acp-host/setup";
import { fieldNames, settingsToStore, toSettings } from "@rollcall/acp-host/spec/internal";
import { childEnvironment } from "@rollcall/acp-transport";
import {
  isAgentUrl,
  Masker,
  maskUrl,
  omit,
  pick,
  secretsOfSettings,
  textAt,
  withoutUndefined,
} from "@rollcall/helpers";
import {
  agentOptionsOf,
  forOneRun,
  invalidOption,
  type TaskOptions,
  type TaskSpec,
  taskSpecSchema,
} from "../spec.js";
import type { TaskRecord } from "./record.js";

/** Splits off all that can hold a credential, or is no JSON. Of those only the names are kept. */
export function toStoredSpec(options: TaskOptions, setup: Setup): Pick<TaskRecord, "spec" | "needs"> {
  const { launch = {}, ...settings } = toSettings(agentOptionsOf(options), {});
  const flat = withoutUndefined({ ...launch, ...withoutUndefined(options) });
  const secret = fieldNames("secret");
  const spec: TaskSpec = {
    ...(omit(pick(flat, Object.keys(taskSpecSchema.shape)), [...secret, ...forOneRun]) as TaskSpec),
    // It is stored without its key, and with its query masked.
    endpoint: flat.endpoint && (settingsToStore({ ...settings, launch }).endpoint as TaskSpec["endpoint"]),
    engine: storableEngine(options, setup),
    cwd: options.host === undefined && options.session === undefined ? resolve(flat.cwd ?? ".") : flat.cwd,
    mcpConfig: options.mcpConfig && resolve(options.mcpConfig),
    patchFile: options.patchFile && resolve(options.patchFile),
    attachments: undefined,
    output: options.output && !("~standard" in options.output) ? options.output : undefined,
  };
  const masker = new Masker([
    ...childEnvironment().secrets,
    ...secretsOfSettings(launch),
    ...(launch.secrets ?? []),
  ]);
  // A text that quotes a credential is stored masked, so a resume needs it again.
  const masked: string[] = [];
  for (const name of ["prompt", "until", "setupCommand", "instructions"] as const) {
    const given = spec[name];
    if (given === undefined) continue;
    spec[name] = masker.mask(given);
    if (spec[name] !== given) masked.push(name);
  }
  const stored = withoutUndefined(spec);
  const lost = ["engine", "output", "tools", "spawn", "attachments"].filter((name) => !(name in stored));
  const isGiven = (name: string) => {
    const value = flat[name as keyof typeof flat];
    return typeof value === "object" ? Object.keys(value).length > 0 : value !== undefined;
  };
  const needs = [...secret.filter((name) => name !== "secrets"), ...lost].filter(isGiven);
  return { spec: stored, needs: [...needs, ...masked] };
}

/** An id, or a command or a URL in which no credential can be seen. A profile of the caller's own is not stored. */
function storableEngine({ engine, host }: TaskOptions, setup: Setup): TaskSpec["engine"] {
  if (engine === undefined) return undefined;
  if (typeof engine === "string" && !isAgentUrl(engine)) return engine;
  const profile = chooseEngine(setup, { engine, host });
  const { id, command, args, label } = profile;
  const origin = textAt(profile, "origin");
  if (origin === "host" || setup.engines.some((known) => known === profile)) return id;
  if (origin === "url") return maskUrl(command) === command ? command : undefined;
  const isPlainCommand = origin === "command" && secretsOfSettings(profile).length === 0;
  return isPlainCommand ? { command, args, label } : undefined;
}

/** A stored task's options with the caller's over them. It throws if one that was not stored is missing. */
export function withStoredSpec(
  { id, spec, needs, optionNames, totals, engine }: TaskRecord,
  given: Partial<TaskOptions>,
): TaskOptions {
  const asked = withoutUndefined(given);
  // The key may come from the config or the environment, which is checked once the engine is known.
  // What the agent has had need not be sent again.
  const spared = ["apiKey", ...(totals.attempts > 0 ? ["prompt", "attachments"] : [])];
  const missing = needs.filter(
    (name) => !spared.includes(name) && !(name in asked || name in (asked.launch ?? {})),
  );
  if (missing.length > 0) throw notStored(id, missing);
  const lists = (["deny", "allow", "protect", "mayChange"] as const).map((name) => [
    name,
    spec[name] && asked[name] ? [...spec[name], ...asked[name]] : (asked[name] ?? spec[name]),
  ]);
  const { sandbox } =
    toSettings({ sandbox: asked.sandbox }, { launch: { sandbox: spec.sandbox } }).launch ?? spec;
  const limits = { ...spec.limits, ...withoutUndefined(asked.limits ?? {}) };
  return { optionNames, engine, ...spec, ...asked, ...Object.fromEntries(lists), sandbox, limits };
}

export function notStored(id: string, names: readonly string[]): RollcallError {
  const hint =
    "Give that again, as when the task began. It was not stored, since it could hold a credential.";
  return invalidOption(`The task ${id} needs what is not stored: ${names.join(", ")}`, hint);
}
