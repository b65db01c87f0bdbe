import type { EngineDefinition, EngineOptions } from "@rollcall/engine-profiles";
import { engineFields, sandboxSchema } from "@rollcall/engine-profiles/internal";
import * as z from "zod/mini";
import type { WireEnv } from "../../link/shapes.js";
import { maybe, strings } from "../../link/shapes.js";

type Callbacks = "tap" | "onNoise" | "requests" | "notifications" | "signal";

export type WireOptions = Omit<EngineOptions, Callbacks | "spawn" | "stateDir" | "files" | "env"> & {
  files?: boolean;
  env?: WireEnv;
};

/** A profile that is data alone. Hooks cannot travel. */
export type WireDefinition = Omit<EngineDefinition, "id" | "dialect" | "launch" | "takes" | "env"> & {
  env?: WireEnv;
};

/** What to start: the host's own engine of this `id`, or else the `definition`. */
export interface Launch {
  id?: string;
  definition?: WireDefinition;
  options: WireOptions;
}

const { command, label, args, protocolVersion, timeouts, ...others } = engineFields();
const data = z.omit(z.object(others), { id: true, dialect: true, launch: true, takes: true, recipe: true });
const shared = { label, args, protocolVersion, timeouts, env: z.record(z.string(), z.nullable(z.string())) };

/** Strict, so that an option that this worker would not apply is refused. */
export const launch: z.ZodMiniType<Launch> = z.strictObject({
  id: maybe(z.string()),
  definition: maybe(z.extend(z.partial(z.extend(data, shared)), { command })),
  options: z.strictObject({
    ...z.partial(z.object(shared)).shape,
    bin: maybe(z.string()),
    cwd: maybe(z.string()),
    passEnv: maybe(z.union([z.literal("all"), strings])),
    secrets: maybe(strings),
    protectedPaths: maybe(strings),
    apiKey: maybe(z.string()),
    endpoint: maybe(
      z.strictObject({
        url: z.string(),
        apiKey: maybe(z.string()),
        model: maybe(z.string()),
        api: maybe(z.enum(["chat-completions", "responses", "messages", "generate-content"])),
      }),
    ),
    clientInfo: maybe(z.object({ name: z.string(), version: z.string() })),
    maxFrameBytes: maybe(z.number()),
    files: maybe(z.boolean()),
    terminal: maybe(z.boolean()),
    sandbox: maybe(sandboxSchema()),
  }),
});
