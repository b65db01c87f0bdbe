import type { Capabilities, RollcallError } from "@rollcall/acp-client";
import type { CapabilityChange, ProbeAnswer } from "@rollcall/acp-probe";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type { Host } from "../host.js";

/** How one engine is started on one host. */
export type EngineSettings = Pick<EngineOptions, "bin" | "args" | "env" | "protocolVersion" | "timeouts">;

/** One engine on one host. It is the same object until its capabilities change. */
export interface Registration {
  readonly host: string;
  readonly engine: EngineProfile;
  /** The declaration, less what the agent has denied. */
  readonly capabilities: Capabilities;
  /** Where that departs from the declaration, and why. */
  readonly changes: readonly CapabilityChange[];
}

export interface RegistryChange {
  registration: Registration;
  previous: Registration;
  reason: string;
}

export type ConnectToHost = (options: {
  signal: AbortSignal;
}) => Promise<Pick<Host, "probe" | "closed" | "close">>;

export interface Backoff {
  /** The first wait before connecting again. Each further one doubles. Default: 1 second. */
  firstMs?: number;
  /** The longest wait. A connection that lasts this long counts as sound. Default: 1 minute. */
  maxMs?: number;
  /** After this many failures in a row, a host is left alone until `configure` or `refresh`. Default: 8. */
  attempts?: number;
}

export interface RegistryOptions {
  engines: readonly EngineProfile[];
  /** How to connect to each host, by name. Default: a local worker, named `local`. */
  hosts?: Readonly<Record<string, ConnectToHost>>;
  backoff?: Backoff;
  /** Hears of what went wrong in the background. None of it changes a registration. */
  onError?: (error: RollcallError, where: { host: string; engine?: string }) => void;
}

/** A method that is given an unknown name throws `unknown-host` or `unknown-engine`. */
export interface Registry extends AsyncDisposable {
  /** In the order in which they were declared. */
  list(host: string): readonly Registration[];
  get(host: string, engine: string): Registration;
  /** The newest answer under the engine's present settings, if one has come. */
  answer(host: string, engine: string): ProbeAnswer | undefined;
  /** Returns a function that unsubscribes. */
  subscribe(listener: (change: RegistryChange) => void): () => void;
  /** Replaces an engine's settings. If they differ, it is probed again. */
  configure(host: string, engine: string, settings: EngineSettings): void;
  /** Probes every engine again, as after an install. */
  refresh(host?: string): void;
  /** Resolves once no probe is running or due. It does not wait for a host that is backing off. */
  settled(): Promise<void>;
  close(): Promise<void>;
}
