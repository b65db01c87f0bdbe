import { defineEngine, type EngineProfile } from "@rollcall/engine-profiles";
import { envFromWire } from "../link/shapes.js";
import { type Fault, suggest } from "./config/explain.js";
import type { EngineEntry } from "./config/schema.js";

export interface KnownEngine extends EngineProfile {
  /** Whoever had the last word on it. */
  origin: "built-in" | "plugin" | "config" | (string & {});
}

/** Editors name their entries for people ("My Agent"). An id also names a folder, and is typed in a shell. */
export function toEngineId(name: string): string {
  return (name.toLowerCase().match(/[\p{L}\p{N}]+(?:[._][\p{L}\p{N}]+)*/gu) ?? []).join("-").slice(0, 64);
}

/** A plugin's engine replaces a built-in one of the same id, and a config entry adjusts either. */
export function mergeEngines(sources: {
  builtIn: readonly EngineProfile[];
  plugins: readonly EngineProfile[];
  entries: Readonly<Record<string, EngineEntry>>;
}): { engines: Map<string, KnownEngine>; faults: Fault[] } {
  const engines = new Map<string, KnownEngine>();
  for (const profile of sources.builtIn) engines.set(profile.id, { ...profile, origin: "built-in" });
  for (const profile of sources.plugins) engines.set(profile.id, { ...profile, origin: "plugin" });

  const unadjusted = new Map(engines);
  const faults: Fault[] = [];
  for (const [name, entry] of Object.entries(sources.entries)) {
    const made = fromEntry(name, entry, unadjusted);
    if ("problem" in made) faults.push(made);
    else if (engines.get(made.id)?.origin !== "config") engines.set(made.id, { ...made, origin: "config" });
    else {
      const problem = `has the same id, "${made.id}", as an entry above it`;
      faults.push({ path: ["engines", name], problem, hint: "Rename one of the two." });
    }
  }
  return { engines, faults };
}

function fromEntry(
  name: string,
  entry: EngineEntry,
  known: ReadonlyMap<string, EngineProfile>,
): EngineProfile | Fault {
  const path = ["engines", name];
  const id = toEngineId(name);
  if (!id)
    return { path, problem: "gives no id", hint: 'Name it with letters or digits, and set its "label".' };

  const base = known.get(entry.extends ?? id);
  if (base) return adjustEngine(base.id === id ? base : { ...base, id, label: name }, entry);

  const ids = [...known.keys()];
  if (entry.extends !== undefined) {
    return {
      path: [...path, "extends"],
      problem: "names no known engine",
      hint: suggest(entry.extends, ids),
    };
  }
  if (entry.command === undefined) {
    const hint = `Add its "command", or give it the id of the engine that it adjusts. ${suggest(id, ids)}`;
    return { path, problem: "has no command, and is no known engine", hint };
  }
  return adjustEngine(defineEngine({ id, label: name, command: entry.command }), entry);
}

/** Lays a config entry over a profile, which keeps its dialect and all that the entry leaves unsaid. */
function adjustEngine(base: EngineProfile, entry: EngineEntry): EngineProfile {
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
