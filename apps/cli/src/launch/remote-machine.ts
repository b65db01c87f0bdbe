import { RollcallError } from "@rollcall/acp-client";
import { connectHost, type HostEngine } from "@rollcall/acp-host";
import type { Setup } from "@rollcall/acp-host/setup";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import { apiKey } from "../output/secret.js";
import { StartError } from "../program/exit-codes.js";
import type { Interrupts } from "../program/interrupts.js";
import { warn } from "../program/report.js";
import type { Machine } from "./machine.js";
import { namedEngine } from "./target.js";

/** The machine behind one of the config's `hosts`. */
export async function openRemoteMachine(
  setup: Setup,
  name: string,
  interrupts?: Interrupts,
): Promise<Machine> {
  // The first interruption ends the wait for a connection. Later it cancels a turn, which needs the connection.
  const ending = new AbortController();
  const end = () => ending.abort();
  interrupts?.cancel.throwIfAborted();
  interrupts?.cancel.addEventListener("abort", end);
  interrupts?.kill.addEventListener("abort", end);
  const host = await connectHost({ name, prefix: setup.host(name), signal: ending.signal }).finally(() => {
    interrupts?.cancel.removeEventListener("abort", end);
    interrupts?.cancel.throwIfAborted();
  });
  for (const { message, hint } of host.info.problems) warn(`On ${name}: ${message}`, hint);

  /** Whether the engine takes a key is for the host's profile to say, since that is the one that runs. */
  function there(engine: EngineProfile, options: EngineOptions): [HostEngine, EngineOptions] {
    const target = toHostEngine(engine);
    const known = "origin" in engine ? host.info.engines.find(({ id }) => id === engine.id) : undefined;
    return [target, { ...options, apiKey: known?.takesApiKey ? apiKey : undefined }];
  }

  return {
    engines: host.info.engines.map(({ id, label }) => ({ ...namedEngine(setup, id, true), label })),
    connect: (engine, options) =>
      host.connect(...there(engine, options)).catch((error: unknown) => {
        throw error instanceof RollcallError ? new StartError(error) : error;
      }),
    probe: (engine, options) => host.probe(...there(engine, options)),
    diagnose: (engine, options) => host.diagnose(...there(engine, options)),
    close: () => host.close(),
  };
}

/** A command after `--` has no origin, and goes without an id so that no engine of the host stands in for it. */
function toHostEngine(engine: EngineProfile): HostEngine {
  const { id, command, args, label } = engine;
  if (!("origin" in engine)) return { command, args, label };
  return engine.origin === "host" ? id : engine;
}
