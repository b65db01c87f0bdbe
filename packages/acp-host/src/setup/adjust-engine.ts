import type { EngineProfile } from "@rollcall/engine-profiles";
import { envFromWire } from "../link/shapes.js";
import type { EngineEntry } from "./config/types.js";

/** Lays a config entry over a profile, which keeps its dialect and all that the entry leaves unsaid. */
export function adjustEngine(base: EngineProfile, entry: EngineEntry): EngineProfile {
  const { command = base.command, args = base.args, protocolVersion = base.protocolVersion } = entry;
  return {
    ...base,
    label: entry.label ?? base.label,
    command,
    args,
    protocolVersion,
    // Where the user's own command is missing, the usual install must not run in its place.
    install:
      command === base.command || !base.install
        ? base.install
        : { ...base.install, dirs: undefined, npmPackage: undefined },
    env: { ...base.env, ...envFromWire(entry.env) },
    passEnv: [...(base.passEnv ?? []), ...(entry.passEnv ?? [])],
    capabilities: { ...base.capabilities, ...entry.capabilities },
    source: entry.capabilities ? "documented" : base.source,
    bridges: { ...base.bridges, ...entry.bridges },
    timeouts: { ...base.timeouts, ...entry.timeouts },
  };
}
