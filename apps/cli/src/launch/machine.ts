import { type Agent, connect, RollcallError } from "@rollcall/acp-client";
import type { Diagnosis, Setup } from "@rollcall/acp-host";
import type { ProbeAnswer } from "@rollcall/acp-probe";
import { connectOptions, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { describeError, StartError } from "../program/exit-codes.js";
import type { Interrupts } from "../program/interrupts.js";

/** Where engines run. */
export interface Machine {
  connect(this: void, engine: EngineProfile, options: EngineOptions): Promise<Agent>;
  probe(this: void, engine: EngineProfile, options: EngineOptions): Promise<ProbeAnswer>;
  close(): Promise<void>;
  /** Another machine has engines of its own, and examines them itself. */
  engines?: readonly EngineProfile[];
  diagnose?(this: void, engine: EngineProfile, options: EngineOptions): Promise<Diagnosis>;
}

const local: Machine = {
  async connect(engine, options) {
    return connect(await connectOptions(engine, options)).catch((error: unknown) => {
      throw error instanceof RollcallError ? new StartError(error) : error;
    });
  },
  async probe(engine, options) {
    const { probeAgent } = await import("@rollcall/acp-probe");
    return connectOptions(engine, options).then(probeAgent, (error: unknown) => {
      const { message: reason, hint } = describeError(error);
      return { reachable: false, code: "spawn-failed", reason, hint };
    });
  },
  async close() {},
};

/** This machine, or the host of that name in the config. */
export async function openMachine(
  setup: Setup,
  host: string | undefined,
  interrupts?: Interrupts,
): Promise<Machine> {
  if (host === undefined) return local;
  return (await import("./remote-machine.js")).openRemoteMachine(setup, host, interrupts);
}
