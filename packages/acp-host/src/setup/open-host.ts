import type { EngineOptions } from "@rollcall/engine-profiles";
import type { Host, HostEngine, HostOptions } from "../host.js";
import type { Setup } from "./load-setup.js";
import { createLocalHost } from "./local-host.js";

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
