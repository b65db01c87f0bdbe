import { basename, resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { ResolveError, resolveExecutable } from "@rollcall/executable-resolver";
import { isAgentUrl, maskUrl } from "@rollcall/helpers";
import type { HostEngine } from "../host.js";
import type { AgentOptions } from "../spec/agent-spec.js";
import type { Setup } from "./load-setup.js";
import type { KnownEngine } from "./merge-engines.js";

/** The profile to start. Throws `unknown-engine`, `not-installed`, or `usage` where it would have to guess. */
export function chooseEngine(
  setup: Setup,
  choice: Pick<AgentOptions, "engine" | "host"> = {},
): EngineProfile {
  const { engine = setup.defaults.engine, host } = choice;
  if (typeof engine === "string")
    return isAgentUrl(engine) ? bareEngine(maskUrl(engine), "url", engine) : engineById(setup, engine, host);
  if (engine) return "id" in engine ? (engine as EngineProfile) : commandEngine(engine, host);
  if (host !== undefined) {
    const hint = `rollcall probe --host ${host} lists them.`;
    throw new RollcallError("usage", "Name the engine to run on the host", { hint });
  }
  const installed = installedEngines(setup);
  if (installed.length === 1) return installed[0];
  const message = `Several engines are installed: ${installed.map(({ id }) => id).join(", ")}`;
  throw new RollcallError("usage", message, {
    hint: `Name one, or set "defaults": { "engine": "${installed[0].id}" } in ${setup.configFile}.`,
  });
}

/** A host has a config and plugins of its own, so an id that is unknown here is left for it to judge. */
function engineById(setup: Setup, id: string, host: string | undefined): KnownEngine {
  try {
    return setup.engine(id);
  } catch (error) {
    if (host === undefined) throw error;
    return bareEngine(id, "host");
  }
}

/** An engine that has no profile here. */
export function bareEngine(id: string, origin: string, command: string = id): KnownEngine {
  return { id, label: id, command, capabilities: {}, source: "documented", origin };
}

function commandEngine(given: Exclude<HostEngine, string>, host: string | undefined): KnownEngine {
  const id = basename(given.command);
  const { args, label = id } = given;
  // A relative path starts from our own folder, and not from the workspace.
  const command = host !== undefined || id === given.command ? given.command : resolve(given.command);
  return { ...bareEngine(id, "command", command), label, args };
}

/** The engines on this machine, without the command's scripted demo. Throws `not-installed` if there is none. */
export function installedEngines({ engines }: Setup): [KnownEngine, ...KnownEngine[]] {
  const [first, ...others] = engines.filter(
    (engine) => engine.id !== "demo" && !isAgentUrl(engine.command) && locateEngine(engine).installed,
  );
  if (first) return [first, ...others];
  const hint = 'rollcall engines shows how to install each. The engine "demo" needs no install.';
  throw new RollcallError("not-installed", "No engine is installed", { hint });
}

/** Where an engine is on this machine, without starting it. `problem` is why one that is here cannot start. */
export function locateEngine(engine: EngineProfile): { installed: boolean; path?: string; problem?: string } {
  if (isAgentUrl(engine.command)) return { installed: true, path: maskUrl(engine.command) };
  const { dirs, npmPackage } = engine.install ?? {};
  const env = { ...process.env, ...engine.env };
  try {
    return {
      installed: true,
      path: resolveExecutable({ command: engine.command, env, dirs, npmPackage }).path,
    };
  } catch (error) {
    if (!(error instanceof ResolveError)) throw error;
    return error.code === "not-installed"
      ? { installed: false }
      : { installed: true, problem: error.message };
  }
}
