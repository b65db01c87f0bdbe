import { RollcallError } from "@rollcall/acp-client";
import { asRollcallError } from "../boundary.js";
import { connectHost } from "../remote/caller/connect-host.js";
import { suggest } from "../setup/config/suggest.js";
import { HostRegistrations } from "./host-registrations.js";
import type { Registry, RegistryChange, RegistryOptions } from "./types.js";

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
        report(
          asRollcallError(error, "handler-failed"),
          change.registration.host,
          change.registration.engine.id,
        );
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
