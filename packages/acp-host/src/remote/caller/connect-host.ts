import { RollcallError } from "@rollcall/acp-client";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { refuseUrl, withoutUndefined } from "@rollcall/helpers";
import { checked } from "../../boundary.js";
import type { Host, HostEngine, HostOptions } from "../../host.js";
import { envToWire } from "../../link/shapes.js";
import type { KnownEngine } from "../../setup/merge-engines.js";
import { type Launch, launch } from "../contract/launch.js";
import { connectAgent } from "./agent.js";
import { type Connection, openConnection } from "./connection.js";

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
    forward: (url) => openForward(connection, url),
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

async function openForward(
  { worker, routes }: Connection,
  url: string,
): Promise<{ url: string; close(): Promise<void> }> {
  const { pathname } = new URL(url);
  const forward = routes.nextHandle();
  const { port } = await worker.call("forward/open", { forward });
  routes.forwards.set(forward, url);
  return {
    url: `http://127.0.0.1:${port}${pathname}`,
    async close() {
      routes.forwards.delete(forward);
      await worker.call("forward/close", { forward }).catch(() => {});
    },
  };
}

/** The engine and its options as they travel. An option that cannot travel is refused. */
function toLaunch(engine: HostEngine, options: EngineOptions): Launch {
  const local = options.spawn ? "spawn" : typeof options.files === "object" ? "files" : undefined;
  if (local) throw new RollcallError("unsupported", `A custom \`${local}\` cannot be used on a host`);
  // Callbacks stay here and are called back, and the host has a state folder of its own.
  const { tap: _tap, onNoise: _noise, requests: _requests, notifications: _notifications, ...rest } = options;
  const { signal: _signal, stateDir: _stateDir, env, ...data } = rest;
  const wire = { ...identify(engine), options: { ...withoutUndefined(data), env: envToWire(env) } };
  return checked(launch, wire, "The engine or its options", "invalid-option");
}

/** The id that the host looks up, and the definition to use where it has no such engine. */
export function identify(engine: HostEngine): Pick<Launch, "id" | "definition"> {
  refuseUrl(typeof engine === "string" ? { command: engine } : engine, "A host");
  if (typeof engine === "string") return { id: engine };
  const { origin, ...profile } = engine as KnownEngine;
  const { id, command, args, label } = profile;
  // A command has no id, so that no engine of the host stands in for it.
  if (id === undefined || origin === "command") return { definition: { command, args, label } };
  // Without its hooks an engine might not ask before it acts, so it runs with them or not at all.
  if (profile.dialect || profile.launch || origin === "host") return { id };
  return { id, definition: { ...profile, env: envToWire(profile.env) } };
}
