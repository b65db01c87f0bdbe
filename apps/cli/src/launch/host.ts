import { RollcallError } from "@rollcall/acp-client";
import type { Host } from "@rollcall/acp-host";
import { chooseEngine, openHost, type Setup } from "@rollcall/acp-host/setup";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { StartError } from "../program/exit-codes.js";
import type { Interrupts } from "../program/interrupts.js";
import { warn } from "../program/report.js";

/** This machine, or the host of that name in the config, with its failures as the command reports them. */
export async function reachHost(
  setup: Setup,
  name: string | undefined,
  interrupts?: Interrupts,
): Promise<Host> {
  // The first interruption ends the wait for a connection. Later it cancels a turn, which needs the connection.
  const ending = new AbortController();
  const end = () => ending.abort();
  interrupts?.cancel.throwIfAborted();
  interrupts?.cancel.addEventListener("abort", end);
  interrupts?.kill.addEventListener("abort", end);
  const host = await openHost(setup, { name, signal: ending.signal }).finally(() => {
    interrupts?.cancel.removeEventListener("abort", end);
    interrupts?.cancel.throwIfAborted();
  });
  if (name !== undefined)
    for (const { message, hint } of host.info.problems) warn(`On ${name}: ${message}`, hint);
  return {
    ...host,
    connect: (engine, options) =>
      host.connect(engine, options).catch((error: unknown) => {
        throw error instanceof RollcallError ? new StartError(error) : error;
      }),
  };
}

/** Every engine that the host of this `name` knows. */
export function enginesOn(setup: Setup, { info }: Host, name: string | undefined): EngineProfile[] {
  return info.engines.map(({ id, label }) => ({ ...chooseEngine(setup, { engine: id, host: name }), label }));
}
