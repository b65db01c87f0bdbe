import {
  type Agent,
  type ChildHandle,
  type ConnectOptions,
  capabilityNames,
  connect,
} from "@rollcall/acp-client";
import { spawnLocal } from "@rollcall/acp-transport";
import { connectOptions, type EngineOptions } from "@rollcall/engine-profiles";
import type { Lab } from "../lab/lab.js";

export interface Running {
  agent: Agent;
  child: ChildHandle | undefined;
  ended: boolean;
}

/** Stands in for the version of an agent that gives none, because the client lifts its guard by version. */
export const noVersion = "0.0.0";

/** Starts the lab's agent as any host would, except that nothing is refused for being unadvertised. */
export async function start(lab: Lab, overrides: EngineOptions): Promise<Running> {
  const options = await connectOptions(lab.profile, { ...lab.options, ...overrides });
  let child: ChildHandle | undefined;
  const agent = await connect({
    ...withoutGuard(options),
    // The seam only watches here, so the file bridge stays as the profile has it.
    files: options.files ?? true,
    async spawn(request) {
      const spawned = await spawnLocal(request);
      if (request.purpose === "agent") child = spawned;
      return spawned;
    },
  });
  const running = { agent, child, ended: false };
  void agent.closed.then(() => Object.assign(running, { ended: true }));
  return running;
}

function withoutGuard({ dialect, ...options }: ConnectOptions): ConnectOptions {
  const unadvertised = capabilityNames.map((capability) => ({ capability, from: "0" }));
  return {
    ...options,
    dialect: { ...dialect, unadvertised, readVersion: (raw) => dialect?.readVersion?.(raw) ?? noVersion },
  };
}
