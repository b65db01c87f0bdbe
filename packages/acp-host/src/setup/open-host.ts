import { once } from "node:events";
import { hostname } from "node:os";
import { type Agent, connect, RollcallError } from "@rollcall/acp-client";
import { connectOptions, type EngineOptions, type EngineProfile } from "@rollcall/engine-profiles";
import { createTemporaryFolder, onAbort, type TemporaryFolder } from "@rollcall/helpers";
import { asRollcallError } from "../boundary.js";
import type { Host, HostEngine, HostOptions } from "../host.js";
import { chooseEngine } from "./choose-engine.js";
import type { Setup } from "./load-setup.js";

/** The host of this `name` in the config. Without a name, engines are started by this process itself. */
export async function openHost(
  setup: Setup,
  options: Pick<HostOptions, "name" | "signal"> = {},
): Promise<Host> {
  if (options.name === undefined) return createLocalHost(setup, options.signal);
  const prefix = setup.host(options.name);
  const { connectHost, identify } = await import("../remote/caller/connect-host.js");
  const host = await connectHost({ ...options, prefix });

  /** Whether an engine takes `ROLLCALL_API_KEY` is for the host's profile to say, since that is the one that runs. */
  function withKey(engine: HostEngine, given: EngineOptions = {}): EngineOptions {
    const key = setup.apiKey();
    if (given.endpoint || (given.apiKey !== undefined && given.apiKey !== key)) return given;
    const { id } = identify(engine);
    const takesKey = host.info.engines.some((known) => known.id === id && known.takesApiKey);
    return { ...given, apiKey: takesKey ? key : undefined };
  }
  return {
    ...host,
    connect: (engine, given) => host.connect(engine, withKey(engine, given)),
    probe: (engine, given) => host.probe(engine, withKey(engine, given)),
    diagnose: (engine, given) => host.diagnose(engine, withKey(engine, given)),
  };
}

export interface LocalHost extends Host {
  /** A folder that is made on first use, and removed when the host closes. */
  tempDir(this: void): string;
}

/** Runs engines as children of this process. A worker is this host, served to a caller. */
export function createLocalHost(setup: Setup, signal?: AbortSignal): LocalHost {
  const agents = new Set<Agent>();
  const calls = new Map<Promise<unknown>, AbortController>();
  const closing = new AbortController();
  const closed = once(closing.signal, "abort").then(endEverything);
  const startClosing = () => closing.abort(new RollcallError("closed", "The host is closed"));
  let folder: TemporaryFolder | undefined;
  const tempDir = () => (folder ??= createTemporaryFolder("rollcall-host-")).path;

  /** Makes a method whose calls `close` aborts and waits for, since each holds a process. */
  function withEngine<Result>(work: (profile: EngineProfile, options: EngineOptions) => Promise<Result>) {
    return async (engine: HostEngine, options: EngineOptions = {}) => {
      closing.signal.throwIfAborted();
      const abort = new AbortController();
      const signal = AbortSignal.any([abort.signal, ...(options.signal ? [options.signal] : [])]);
      const { stateDir = setup.stateDir } = options;
      const protectedPaths = [...setup.protectedPaths, ...(options.protectedPaths ?? [])];
      const call = work(chooseEngine(setup, { engine }), { ...options, stateDir, protectedPaths, signal });
      calls.set(call, abort);
      return call.finally(() => calls.delete(call));
    };
  }

  async function endEverything(): Promise<RollcallError> {
    stopListening();
    for (const abort of calls.values()) abort.abort();
    await Promise.allSettled(calls.keys());
    await Promise.allSettled([...agents].map((agent) => agent.close()));
    await folder?.remove();
    return closing.signal.reason as RollcallError;
  }

  async function close(): Promise<void> {
    startClosing();
    await closed;
  }

  const stopListening = onAbort(signal, startClosing);
  const engines = setup.engines.map(({ id, label, takes }) => ({ id, label, takesApiKey: !!takes?.apiKey }));
  const { platform, versions } = process;
  return {
    info: { hostname: hostname(), platform, node: versions.node, engines, problems: setup.problems },
    closed,
    tempDir,
    connect: withEngine(async (profile, options) => {
      const agent = await connect(await connectOptions(profile, options));
      agents.add(agent);
      void agent.closed.then(() => agents.delete(agent));
      return agent;
    }),
    probe: withEngine(async (profile, options) => {
      const { probeAgent } = await import("@rollcall/acp-probe");
      // A handshake needs no key, so an engine that refuses the user's is still asked.
      const withoutKey = () => connectOptions(profile, { ...options, apiKey: undefined });
      return connectOptions(profile, options)
        .catch(withoutKey)
        .then(probeAgent, (error: unknown) => {
          const { message: reason, hint } = asRollcallError(error, "spawn-failed");
          return { reachable: false as const, code: "spawn-failed" as const, reason, hint };
        });
    }),
    diagnose: withEngine(async (...given) => (await import("./diagnose.js")).diagnose(...given)),
    async call(plugin, method, input, { signal = closing.signal } = {}) {
      const { callHandler } = await import("./plugins/load.js");
      const name = `${typeof plugin === "string" ? plugin : plugin.name}.${method}`;
      const context = { signal, tempDir: tempDir(), engine: (id: string) => setup.engine(id) };
      // It has been checked against the handler's own schema.
      return (await callHandler(setup, name, input, context)) as never;
    },
    close,
    [Symbol.asyncDispose]: close,
  };
}
