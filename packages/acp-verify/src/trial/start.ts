import { type Agent, type ChildHandle, capabilityNames, connect } from "@rollcall/acp-client";
import { type ExitStatus, spawnLocal } from "@rollcall/acp-transport";
import { connectOptions, type EngineOptions } from "@rollcall/engine-profiles";
import type { Lab } from "../lab/lab.js";

/** What is known of the agent's process from the outside. */
interface Watch {
  exit?: ExitStatus;
  /** No signal is sent to the process until this settles. */
  reprieve?: Promise<unknown>;
}

export interface Running {
  agent: Agent;
  watch: Watch;
  /** The connection is over. */
  ended: boolean;
}

/** Starts the lab's agent as any host would, except that nothing is refused for being unadvertised. */
export async function start(lab: Lab, overrides: EngineOptions): Promise<Running> {
  const options = await connectOptions(lab.profile, { ...lab.options, ...overrides });
  const unadvertised = capabilityNames.map((capability) => ({ capability, from: "0" }));
  const watch: Watch = {};
  const agent = await connect({
    ...options,
    dialect: { ...options.dialect, unadvertised },
    // `spawn` only watches the process, so the bridges are the ones that `run` has.
    sharesDisk: true,
    async spawn(request) {
      const child = await spawnLocal(request);
      return request.purpose === "agent" ? watched(child, watch) : child;
    },
  });
  const running = { agent, watch, ended: false };
  void agent.closed.then(() => Object.assign(running, { ended: true }));
  return running;
}

function watched(child: ChildHandle, watch: Watch): ChildHandle {
  void child.exited.then((exit) => Object.assign(watch, { exit }));
  return {
    ...child,
    async terminate(options) {
      await watch.reprieve;
      await child.terminate(options);
    },
  };
}
