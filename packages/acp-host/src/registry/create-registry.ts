import { isDeepStrictEqual } from "node:util";
import { capabilityNames, RollcallError } from "@rollcall/acp-client";
import { narrow, type ProbeAnswer } from "@rollcall/acp-probe";
import { asRollcallError } from "../boundary.js";
import { connectHost } from "../remote/caller/connect-host.js";
import { suggest } from "../setup/config/explain.js";
import { type LiveHost, ReconnectingHost } from "./reconnecting-host.js";
import type {
  ConnectToHost,
  EngineSettings,
  Registration,
  Registry,
  RegistryChange,
  RegistryOptions,
} from "./types.js";

/** Registers every engine from its declaration at once, and narrows each, host by host, as probes answer. */
export function createRegistry(options: RegistryOptions): Registry {
  const { engines, backoff, hosts = { local: connectHost } } = options;
  const listeners = new Set<(change: RegistryChange) => void>();

  function report(error: RollcallError, host: string, engine?: string): void {
    // On a stack of its own, so that a handler that throws cannot stop a pass.
    queueMicrotask(() => options.onError?.(error, { host, engine }));
  }

  function onChange(change: RegistryChange): void {
    for (const listener of new Set(listeners)) {
      try {
        listener(change);
      } catch (error) {
        const { host, engine } = change.registration;
        report(asRollcallError(error, "handler-failed"), host, engine.id);
      }
    }
  }

  const byHost = new Map(
    Object.entries(hosts).map(([name, connect]) => {
      const onError = (error: RollcallError, engine?: string) => report(error, name, engine);
      return [name, new HostRegistrations({ name, connect, engines, backoff, onChange, onError })];
    }),
  );

  function registrationsOf(host: string): HostRegistrations {
    const registrations = byHost.get(host);
    if (registrations) return registrations;
    const hint = suggest(host, [...byHost.keys()]);
    throw new RollcallError("unknown-host", `There is no host "${host}" in the registry`, { hint });
  }

  async function settled(): Promise<void> {
    const work = [...byHost.values()].flatMap((registrations) => registrations.busy() ?? []);
    if (work.length > 0) await Promise.all(work).then(settled);
  }

  async function close(): Promise<void> {
    await Promise.all([...byHost.values()].map((registrations) => registrations.close()));
  }

  return {
    list: (host) => registrationsOf(host).list(),
    get: (host, engine) => registrationsOf(host).entry(engine).registration,
    answer: (host, engine) => registrationsOf(host).entry(engine).answer,
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    configure: (host, engine, settings) => registrationsOf(host).configure(engine, settings),
    refresh(host) {
      for (const registrations of host === undefined ? byHost.values() : [registrationsOf(host)])
        registrations.refresh();
    },
    settled,
    close,
    [Symbol.asyncDispose]: close,
  };
}

interface Entry {
  registration: Registration;
  settings: EngineSettings;
  answer?: ProbeAnswer;
}

interface HostRegistrationsOptions extends Pick<RegistryOptions, "engines" | "backoff"> {
  name: string;
  connect: ConnectToHost;
  onChange(change: RegistryChange): void;
  onError(error: RollcallError, engine?: string): void;
}

/** One host's registrations, and the passes of probes that keep them true. */
class HostRegistrations {
  readonly #options: HostRegistrationsOptions;
  readonly #entries = new Map<string, Entry>();
  readonly #connection: ReconnectingHost;
  /** What the next pass probes. However often an engine falls due meanwhile, that is once. */
  readonly #due = new Set<Entry>();
  #passes: Promise<void> | undefined;
  #closed = false;

  constructor(options: HostRegistrationsOptions) {
    this.#options = options;
    for (const engine of options.engines) {
      const registration = { host: options.name, engine, ...narrow(engine.capabilities, unasked) };
      this.#entries.set(engine.id, { registration, settings: {} });
    }
    this.#connection = new ReconnectingHost({ ...options, onConnected: () => this.refresh() });
    this.#connection.connectNow();
  }

  list(): Registration[] {
    return [...this.#entries.values()].map(({ registration }) => registration);
  }

  entry(id: string): Entry {
    const entry = this.#entries.get(id);
    if (entry) return entry;
    const hint = suggest(id, [...this.#entries.keys()]);
    throw new RollcallError("unknown-engine", `There is no engine "${id}" in the registry`, { hint });
  }

  configure(id: string, settings: EngineSettings): void {
    const entry = this.entry(id);
    if (isDeepStrictEqual(entry.settings, settings)) return;
    entry.settings = structuredClone(settings);
    entry.answer = undefined;
    this.#request([entry]);
  }

  refresh(): void {
    this.#request(this.#entries.values());
  }

  /** A promise while there is work under way. */
  busy(): Promise<void> | undefined {
    return this.#connection.connecting ?? this.#passes;
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#connection.close();
  }

  #request(entries: Iterable<Entry>): void {
    if (this.#closed) return;
    for (const entry of entries) this.#due.add(entry);
    if (this.#connection.host) this.#passes ??= this.#runPasses();
    else this.#connection.connectNow();
  }

  async #runPasses(): Promise<void> {
    // Changes that are made together share a pass.
    await Promise.resolve();
    for (let { host } = this.#connection; host && this.#due.size > 0; host = this.#connection.host) {
      const probes = [...this.#due].map((entry) => this.#probe(host, entry));
      this.#due.clear();
      await Promise.all(probes);
    }
    this.#passes = undefined;
  }

  async #probe(host: LiveHost, entry: Entry): Promise<void> {
    const { settings, registration } = entry;
    const stale = () => this.#closed || this.#connection.host !== host || entry.settings !== settings;
    try {
      const answer = await host.probe(registration.engine, settings);
      if (stale()) return;
      entry.answer = answer;
      const change = reconsider(entry.registration, answer);
      if (!change) return;
      entry.registration = change.registration;
      this.#options.onChange(change);
    } catch (error) {
      if (!stale()) this.#options.onError(asRollcallError(error, "protocol"), registration.engine.id);
    }
  }
}

const unasked: ProbeAnswer = { reachable: false, code: "timeout", reason: "It has not been asked yet" };

/** The change that an answer calls for, if any. It starts from the declaration, so an update can undo a loss. */
function reconsider(previous: Registration, answer: ProbeAnswer): RegistryChange | undefined {
  if (!answer.reachable) return undefined;
  const { engine } = previous;
  const { capabilities, changes } = narrow(engine.capabilities, answer);
  const reasons = capabilityNames
    .filter((name) => capabilities[name] !== previous.capabilities[name])
    .map((name) => {
      const reason = changes.find(({ capability }) => capability === name)?.reason;
      return reason ?? `${engine.label} advertises ${name} again.`;
    });
  if (reasons.length === 0) return undefined;
  return { previous, registration: { ...previous, capabilities, changes }, reason: reasons.join(" ") };
}
