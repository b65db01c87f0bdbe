import type { Approve, Session } from "@rollcall/acp-client";
import * as z from "zod/mini";
import { specFields } from "../spec/agent-spec.js";

export const maybe: typeof z.optional = z.optional;

/** A value that our own client made on the other side. Its unions are open, so it is only checked to be an object. */
export function passedOn<Value>(): z.ZodMiniType<Value> {
  return z.custom<Value>((value) => typeof value === "object" && value !== null, "expected an object");
}

export const strings: z.ZodMiniType<readonly string[]> = z.array(z.string());

/** The result of a call that is made for its effect. */
export const nothing: z.ZodMiniType<void> = z.transform(() => {});

export const approve: z.ZodMiniType<Approve> = specFields.approve.schema as never;

/** JSON has no `undefined`, so `null` stands for a variable to unset. */
export type WireEnv = Readonly<Record<string, string | null>>;

export function envToWire(env: Readonly<Record<string, string | undefined>> = {}): WireEnv {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value ?? null]));
}

export function envFromWire(env: Partial<WireEnv> = {}): Record<string, string | undefined> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value ?? undefined]));
}

/** The fields of a session that change. The other side keeps a mirror, since they are read without waiting. */
export type SessionMirror = Pick<
  Session,
  "id" | "model" | "models" | "mode" | "modes" | "effort" | "efforts" | "config" | "commands" | "usage"
>;

/** A session's members are getters, which JSON would leave out. */
export function mirrorOf(session: SessionMirror): SessionMirror {
  const { id, model, models, mode, modes, effort, efforts, config, commands, usage } = session;
  return { id, model, models, mode, modes, effort, efforts, config, commands, usage };
}

/** The same object stays current, as a local session does. A setting that went away is not in the JSON. */
export function updateMirror<State extends SessionMirror>(mirror: object, state: State): State {
  return Object.assign(mirror, mirrorOf(state), state);
}
