import { defineEngine, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import type { Host } from "../../host.js";
import { envFromWire } from "../../link/shapes.js";
import type { Launch } from "../contract/launch.js";

/** The arguments for the local host. It knows best where its engines are, so its own profile comes first. */
export function readLaunch(
  host: Host,
  launch: Launch,
  extra: EngineOptions,
): [string | EngineProfile, EngineOptions] {
  const { id, definition } = launch;
  const options = { ...launch.options, env: envFromWire(launch.options.env), ...extra };
  if (!definition || host.info.engines.some((engine) => engine.id === id)) return [id ?? "", options];
  const { label = id ?? definition.command, env } = definition;
  return [defineEngine({ ...definition, id: id ?? "custom", label, env: envFromWire(env) }), options];
}
