import { RollcallError } from "@rollcall/acp-client";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { checked } from "../../boundary.js";
import type { HostEngine } from "../../host.js";
import { envToWire } from "../contract/env.js";
import { type Launch, launch } from "../contract/launch.js";

/** The part of an engine and its options that travels. The schema drops the rest. */
export function toLaunch(engine: HostEngine, options: EngineOptions): Launch {
  const local = options.spawn ? "spawn" : typeof options.files === "object" ? "files" : undefined;
  if (local) throw new RollcallError("unsupported", `A custom \`${local}\` cannot be used on a host`);
  const wire = { ...identify(engine), options: { ...options, env: envToWire(options.env) } };
  return checked(launch, wire, "The engine or its options", "invalid-option");
}

function identify(engine: HostEngine): Pick<Launch, "id" | "definition"> {
  if (typeof engine === "string") return { id: engine };
  if (!("id" in engine)) return { definition: engine };
  // Without its hooks an engine might not ask before it acts, so it runs with them or not at all.
  if (engine.dialect || engine.launch) return { id: engine.id };
  return { id: engine.id, definition: { ...engine, env: envToWire(engine.env) } };
}
