import { capabilityNames } from "@rollcall/acp-client";
import * as z from "zod/mini";
import type { EngineProfile } from "../profile.js";

type EngineFields = { [Key in keyof EngineProfile]-?: z.ZodMiniType<NonNullable<EngineProfile[Key]>> };

/** An object in which any key may be left out and no other is taken, so that a misspelt key is an error. */
const partial = (fields: z.core.$ZodLooseShape) => z.partial(z.strictObject(fields));

const sameFor = (keys: readonly string[], schema: z.ZodMiniType) =>
  Object.fromEntries(keys.map((key) => [key, schema]));

/** An id also names a folder and stands on a command line. */
const idPattern = /^[\p{L}\p{N}][\p{L}\p{N} ._-]{0,63}$/u;
const idRule =
  "up to 64 letters, digits, spaces, dots, dashes and underscores, with a letter or a digit first";
const timeouts = ["initializeMs", "sessionMs", "requestMs", "idleMs", "turnMs", "cancelMs"];

/**
 * The schema of each field of a profile, which `defineEngine`, the config file and hosts all use.
 * It is built on demand, because the built-in profiles are not checked.
 */
export function engineFields(): EngineFields {
  const name = z.string().check(z.minLength(1, "must be a string that is not empty"));
  const hook = z.custom((value) => typeof value === "function", "must be a function");
  const api = z.enum(["chat-completions", "responses", "messages", "generate-content"]);
  const range = z.strictObject({ capability: z.enum(capabilityNames), from: name, to: z.optional(name) });
  const install = partial({ npmPackage: name, dirs: z.array(name), minNode: name });
  return {
    id: z.string().check(z.regex(idPattern, `must be ${idRule}`)),
    label: name,
    registryId: name,
    command: name,
    args: z.array(z.string()),
    protocolVersion: z.number(),
    capabilities: partial({ ...sameFor(capabilityNames, z.boolean()), unadvertised: z.array(range) }),
    source: z.enum(["measured", "documented"]),
    install: z.extend(install, { command: name }),
    env: z.record(z.string(), z.optional(z.string())),
    protectedPaths: z.array(name),
    passEnv: z.array(z.string()),
    bridges: partial(sameFor(["files", "terminal"], z.boolean())),
    timeouts: partial(sameFor(timeouts, z.number())),
    limits: z.array(z.strictObject({ id: name, text: name })),
    reports: partial({
      ...sameFor(["tokens", "cost"], z.enum(["during-turn", "after-turn", "never"])),
      requests: z.boolean(),
    }),
    clearCommands: z.array(name),
    dialect: z.looseObject({}),
    takes: partial({ apiKey: z.boolean(), apis: z.array(api), needsModel: z.boolean() }),
    launch: hook,
    sandbox: partial({
      keychainVariable: name,
      programs: z.record(name, z.string()),
      expectedFiles: z.record(name, z.string()),
      folders: z.array(
        z.strictObject({
          paths: z.array(name),
          protect: z.optional(z.array(name)),
          defaults: z.optional(z.record(name, z.string())),
        }),
      ),
      ...sameFor(
        ["reads", "hosts", "urlVariables", "quietHosts", "tempVariables", "cacheVariables"],
        z.array(name),
      ),
    }),
    recipe: z.looseObject({
      api,
      models: z.array(z.optional(name)),
      tools: z.record(name, z.optional(hook)),
    }),
  } satisfies Record<keyof EngineProfile, z.ZodMiniType> as unknown as EngineFields;
}
