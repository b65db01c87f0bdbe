import { type Agent, connect, RollcallError } from "@rollcall/acp-client";
import { type ProbeAnswer, probeAgent } from "@rollcall/acp-probe";
import { connectOptions, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { describeError, StartError } from "../program/exit-codes.js";

/** Where engines run. */
export interface Machine {
  connect(this: void, engine: EngineProfile, options: EngineOptions): Promise<Agent>;
  probe(this: void, engine: EngineProfile, options: EngineOptions): Promise<ProbeAnswer>;
  close(): Promise<void>;
}

const local: Machine = {
  async connect(engine, options) {
    return connect(await connectOptions(engine, options)).catch((error: unknown) => {
      throw error instanceof RollcallError ? new StartError(error) : error;
    });
  },
  probe: (engine, options) =>
    connectOptions(engine, options).then(probeAgent, (error: unknown) => {
      const { message: reason, hint } = describeError(error);
      return { reachable: false, code: "spawn-failed", reason, hint };
    }),
  async close() {},
};

export async function openMachine(): Promise<Machine> {
  return local;
}
