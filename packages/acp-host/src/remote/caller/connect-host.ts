import { type Agent, RollcallError } from "@rollcall/acp-client";
import type { EngineOptions } from "@rollcall/engine-profiles";
import {
  bindHandlers,
  omit,
  onAbort,
  refuseUrl,
  throwAsStartFailure,
  withoutUndefined,
} from "@rollcall/helpers";
import { checked } from "../../boundary.js";
import type { Host, HostEngine, HostOptions } from "../../host.js";
import type { Link } from "../../link/link.js";
import { envToWire } from "../../link/shapes.js";
import type { KnownEngine } from "../../setup/merge-engines.js";
import { type Ending, type Launch, launch, type WorkerCalls } from "../contract.js";
import { type Connection, openConnection, Routes } from "./connection.js";
import { type AgentScope, openSession } from "./session.js";

/** Starts a worker, here or behind an argv prefix. Rejects with `host-unreachable` or `host-version`. */
export async function connectHost(options: HostOptions = {}): Promise<Host> {
  const connection = await openConnection(options);
  const { info, worker, routes, closed } = connection;
  void closed.then((reason) => {
    for (const route of routes.values()) route.onClosed?.(reason);
  });
  async function ask<Method extends "engine/probe" | "engine/diagnose">(
    method: Method,
    engine: HostEngine,
    given: EngineOptions = {},
  ) {
    const launch = toLaunch(routes, engine, given);
    return worker.call(method, launch, given.signal).finally(() => routes.delete(launch.agent));
  }
  return {
    info,
    closed,
    probe: (engine, given) => ask("engine/probe", engine, given),
    diagnose: (engine, given) => ask("engine/diagnose", engine, given),
    connect: async (engine, given = {}) =>
      connectAgent(connection, toLaunch(routes, engine, given), given.signal),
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
  routes.set(forward, { url });
  return {
    url: `http://127.0.0.1:${port}${pathname}`,
    async close() {
      routes.delete(forward);
      await worker.call("forward/close", { forward }).catch(() => {});
    },
  };
}

/** The engine and its options as they travel. An option that cannot travel is refused. */
function toLaunch(routes: Routes, engine: HostEngine, options: EngineOptions): Launch {
  const local = options.spawn ? "spawn" : typeof options.files === "object" ? "files" : undefined;
  if (local) throw new RollcallError("unsupported", `A custom \`${local}\` cannot be used on a host`);
  // Callbacks stay here and are called back, and the host has a state folder of its own.
  const { tap, onNoise, onQuestion, requests = {}, notifications = {}, ...rest } = options;
  const data = { ...withoutUndefined(omit(rest, ["signal", "stateDir"])), env: envToWire(rest.env) };
  const methods = { requests: Object.keys(requests), notifications: Object.keys(notifications) };
  const listeners = { tap: !!tap, noise: !!onNoise, question: !!onQuestion, ...methods };
  const wire = { agent: routes.nextHandle(), listeners, ...identify(engine), options: data };
  const valid = checked(launch, wire, "The engine or its options", "invalid-option");
  routes.set(wire.agent, {
    ...bindHandlers({ tap, onNoise, onQuestion }),
    requests: bindHandlers(requests),
    notifications: bindHandlers(notifications),
  });
  return valid;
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

/** An `Agent` whose every call is carried out by the real one, in the worker. */
async function connectAgent(connection: Connection, launch: Launch, signal?: AbortSignal): Promise<Agent> {
  const { routes } = connection;
  const { agent } = launch;

  let gone: RollcallError | undefined;
  const closed = new Promise<RollcallError>((resolve) => {
    routes.set(agent, { ...routes.get(agent), onClosed: (reason) => resolve((gone ??= reason)) });
  });
  const worker: Link<WorkerCalls> = {
    ...connection.worker,
    call: (...call) => (gone ? Promise.reject(gone) : connection.worker.call(...call)),
  };
  const scope: AgentScope = { agent, worker, routes, closed };

  // With the host gone, so is the agent: ending it has nothing left to fail at.
  const end = async (how: Ending) => {
    await connection.worker.call("agent/end", { agent, how }).catch(() => {});
    routes.delete(agent);
  };
  const abort = () => void end("abort");

  const facts = await worker.call("agent/connect", launch, signal).catch((error: unknown) => {
    // An abort may have crossed the worker's answer on the wire.
    abort();
    return throwAsStartFailure(error);
  });
  const stopListening = onAbort(signal, abort);
  void closed.finally(stopListening).then(() => end("close"));

  return {
    ...facts,
    closed,
    newSession: (given) => openSession(scope, undefined, given),
    loadSession: (id, given) => openSession(scope, { method: "loadSession", id }, given),
    resumeSession: (id, given) => openSession(scope, { method: "resumeSession", id }, given),
    forkSession: (id, given) => openSession(scope, { method: "forkSession", id }, given),
    listSessions: (given) => worker.call("agent/list", { agent, cwd: given?.cwd }),
    deleteSession: (id) => worker.call("agent/delete", { agent, id }),
    authenticate: (methodId, given) => worker.call("agent/authenticate", { agent, methodId }, given?.signal),
    logout: () => worker.call("agent/logout", { agent }),
    request: (method, params, given) =>
      worker.call("agent/request", { agent, method, params }, given?.signal),
    notify: (method, params) => void worker.tell("agent/notify", { agent, method, params }),
    close: () => end("close"),
    kill: () => end("kill"),
    [Symbol.asyncDispose]: () => end("close"),
  };
}
