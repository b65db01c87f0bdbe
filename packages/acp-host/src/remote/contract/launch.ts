import type { EngineDefinition, EngineOptions } from "@rollcall/engine-profiles";
import { engineFields } from "@rollcall/engine-profiles/internal";
import * as z from "zod/mini";
import { maybe, strings, type WireEnv } from "../../link/shapes.js";
import { fieldNames, schemaOf } from "../../spec/agent-spec.js";

type Callbacks = "tap" | "onNoise" | "onQuestion" | "requests" | "notifications" | "signal";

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
  /** The number that the caller has given the agent. */
  agent: number;
  /** The caller's callbacks, so that the worker relays only what someone listens to. */
  listeners: Record<"tap" | "noise" | "question", boolean> &
    Record<"requests" | "notifications", readonly string[]>;
  id?: string;
  definition?: WireDefinition;
  options: WireOptions;
}

const { command, label, ...others } = engineFields();
const data = z.omit(z.object(others), { id: true, dialect: true, launch: true, takes: true, recipe: true });
const env = z.record(z.string(), z.nullable(z.string()));

/** Strict, so that an option that this worker would not apply is refused. */
export const launch: z.ZodMiniType<Launch> = z.strictObject({
  agent: z.number(),
  listeners: z.object({
    tap: z.boolean(),
    noise: z.boolean(),
    question: z.boolean(),
    requests: strings,
    notifications: strings,
  }),
  id: maybe(z.string()),
  definition: maybe(z.extend(z.partial(z.extend(data, { label, env })), { command })),
  options: z.strictObject({
    ...schemaOf(fieldNames("launch")).shape,
    label: maybe(label),
    clientInfo: maybe(z.object({ name: z.string(), version: z.string() })),
    maxFrameBytes: maybe(z.number()),
    files: maybe(z.boolean()),
    terminal: maybe(z.boolean()),
  }),
});
