import type { Agent, RollcallError } from "@rollcall/acp-client";
import type { ProbeAnswer } from "@rollcall/acp-probe";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type { Diagnosis } from "./setup/diagnose.js";
import type { Handlers, Plugin } from "./setup/plugins/plugin.js";

export interface HostOptions {
  /** The argv that goes before `rollcall host`, such as `["ssh", "box"]`. Without one, the worker is local. */
  prefix?: readonly string[];
  /** Names the host in messages. */
  name?: string;
  /** A config file on the host, in place of its user's. `false` reads none. */
  config?: string | false;
  /** Plugin modules on the host, beside those of its config. */
  plugins?: readonly string[];
  /** How long the worker may take to answer at first. Default: 30 seconds. */
  startMs?: number;
  /** After this much silence, each side takes the connection for cut. Zero turns it off. Default: 2 minutes. */
  silenceMs?: number;
  /** Ends the connection, while it starts or at any time after. */
  signal?: AbortSignal;
}

export interface HostInfo {
  hostname: string;
  platform: string;
  /** The version of Node that runs the worker. */
  node: string;
  engines: readonly { id: string; label: string; takesApiKey: boolean }[];
  /** The host's plugins that did not load. */
  problems: readonly RollcallError[];
}

/**
 * An id, which the host looks up in its own setup; or a command to run there.
 * A profile goes by its id, and serves as the definition where the host has none and the profile has no hooks.
 */
export type HostEngine =
  string | EngineProfile | { command: string; args?: readonly string[]; label?: string };

type Input<Served extends Handlers, Method extends keyof Served> = Parameters<Served[Method]["handle"]>[0];
type Output<Served extends Handlers, Method extends keyof Served> = Awaited<
  ReturnType<Served[Method]["handle"]>
>;

/** In options, paths are the host's, and it uses its own `stateDir`. A `spawn` or a `files` object is refused. */
export interface Host extends AsyncDisposable {
  readonly info: HostInfo;
  /** Resolves with the reason once the worker is gone. Never rejects. */
  readonly closed: Promise<RollcallError>;
  /** An engine that does not start is an answer. It rejects when the host is gone or does not know the engine. */
  probe(engine: HostEngine, options?: EngineOptions): Promise<ProbeAnswer>;
  diagnose(engine: HostEngine, options?: EngineOptions): Promise<Diagnosis>;
  /** Starts the engine on the host, with its bridges and its approval policy. */
  connect(engine: HostEngine, options?: EngineOptions): Promise<Agent>;
  /**
   * Gives a URL on the host's loopback whose requests go to this `url` on our machine, and to no other path.
   * Responses are passed on whole, and not streamed. A host that is this process has no need of it.
   */
  forward?(url: string): Promise<{ url: string; close(): Promise<void> }>;
  /** Calls a plugin's handler. Give the plugin's default export to have the types, or its name. */
  call<Served extends Handlers, Method extends keyof Served & string>(
    plugin: Plugin<Served> | string,
    method: Method,
    input: Input<Served, Method>,
    options?: { signal?: AbortSignal },
  ): Promise<Output<Served, Method>>;
  /** Ends the worker and every agent in it. */
  close(): Promise<void>;
}
