import type { Host, HostOptions } from "../../host.js";
import { connectAgent } from "./agent.js";
import { openConnection } from "./connection.js";
import { toLaunch } from "./launch.js";

/** Starts a worker, here or behind an argv prefix. Rejects with `host-unreachable` or `host-version`. */
export async function connectHost(options: HostOptions = {}): Promise<Host> {
  const connection = await openConnection(options);
  const { info, worker, routes, closed } = connection;
  void closed.then((reason) => {
    for (const agent of routes.agents.values()) agent.onClosed(reason);
  });
  return {
    info,
    closed,
    probe: async (engine, given = {}) => worker.call("engine/probe", toLaunch(engine, given), given.signal),
    diagnose: async (engine, given = {}) =>
      worker.call("engine/diagnose", toLaunch(engine, given), given.signal),
    connect: async (engine, given = {}) => connectAgent(connection, toLaunch(engine, given), given),
    async call(plugin, method, input, { signal } = {}) {
      const name = typeof plugin === "string" ? plugin : plugin.name;
      const { output } = await worker.call("plugin/call", { plugin: name, method, input }, signal);
      // The worker has checked it against the handler's own schema.
      return output as never;
    },
    close: () => connection.close(),
    [Symbol.asyncDispose]: () => connection.close(),
  };
}
