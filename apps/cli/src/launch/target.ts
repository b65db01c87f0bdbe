import { basename, resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { KnownEngine, Setup } from "@rollcall/acp-host/setup";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { describeError, usageError } from "../program/exit-codes.js";
import { locate } from "./locate.js";
import { demo } from "./setup.js";

export interface Target {
  /** An engine's id. */
  name?: string;
  /** The command line after `--`. */
  argv: readonly string[];
  /** Its paths are another machine's. */
  remote?: boolean;
}

/** The engine that was named, else the command after `--`, else the default. */
export function chooseEngine(setup: Setup, target: Target): EngineProfile {
  const { name, argv } = target;
  if (argv.length > 0) {
    if (name === undefined) return commandEngine(target);
    throw usageError(`Both "${name}" and a command after -- were given as the agent`, "Give one of the two.");
  }
  const id = name ?? setup.defaults.engine;
  if (id !== undefined) return namedEngine(setup, id, target.remote);
  if (target.remote) throw usageError("Name the engine to run on the host", "probe --host NAME lists them.");
  return onlyInstalled(setup);
}

/** A host has a config and plugins of its own, so a name that is unknown here is left for it to judge. */
export function namedEngine(setup: Setup, id: string, remote = false): KnownEngine {
  try {
    return setup.engine(id);
  } catch (error) {
    if (remote) return { id, label: id, command: id, capabilities: {}, source: "documented", origin: "host" };
    if (!/[\s/\\]/.test(id)) throw error;
    const { code, message, hint } = describeError(error);
    const mend = "A command goes after --, as in: rollcall probe -- my-agent --acp";
    throw new RollcallError(code, message, { hint: `${hint}\n${mend}` });
  }
}

/** An agent given as a command line, of which nothing is known. */
export function commandEngine({ argv: [typed = "", ...args], remote }: Target): EngineProfile {
  const name = basename(typed);
  // A path means what it meant in the shell, whatever `--cwd` says.
  const command = remote || name === typed ? typed : resolve(typed);
  return { id: name, label: name, command, args, capabilities: {}, source: "documented" };
}

/** The real engines on this machine, of which there must be one. */
export function installedEngines({ engines }: Setup): [EngineProfile, ...EngineProfile[]] {
  const [first, ...others] = engines.filter((engine) => engine.id !== demo.id && locate(engine).installed);
  if (first) return [first, ...others];
  const hint = `rollcall probe shows how to install each. The engine "${demo.id}" needs no install.`;
  throw new RollcallError("not-installed", "No engine is installed", { hint });
}

function onlyInstalled(setup: Setup): EngineProfile {
  const installed = installedEngines(setup);
  const [only, another] = installed;
  if (!another) return only;
  throw usageError(
    `Several engines are installed: ${installed.map(({ id }) => id).join(", ")}`,
    `Name one, or set "defaults": { "engine": "${only.id}" } in ${setup.configFile}.`,
  );
}
