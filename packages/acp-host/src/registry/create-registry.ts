import { RollcallError } from "@rollcall/acp-client";
import { asRollcallError } from "../boundary.js";
import { suggest } from "../config/suggest.js";
import { connectHost } from "../hosts/connect-host.js";
import { HostRoll } from "./host-roll.js";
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

  const rolls = new Map(
    Object.entries(hosts).map(([name, connect]) => {
      const onError = (error: RollcallError, engine?: string) => report(error, name, engine);
      return [name, new HostRoll({ name, connect, engines, backoff, onChange, onError })];
    }),
  );

  function rollOf(host: string): HostRoll {
    const roll = rolls.get(host);
    if (roll) return roll;
    const hint = suggest(host, [...rolls.keys()]);
    throw new RollcallError("unknown-host", `There is no host "${host}" in the registry`, { hint });
  }

  async function settled(): Promise<void> {
    const work = [...rolls.values()].flatMap((roll) => roll.busy() ?? []);
    if (work.length > 0) await Promise.all(work).then(settled);
  }

  async function close(): Promise<void> {
    await Promise.all([...rolls.values()].map((roll) => roll.close()));
  }

  return {
    list: (host) => rollOf(host).list(),
    get: (host, engine) => rollOf(host).entry(engine).registration,
    answer: (host, engine) => rollOf(host).entry(engine).answer,
    subscribe(listener) {
      listeners.add(listener);
      return () => void listeners.delete(listener);
    },
    configure: (host, engine, settings) => rollOf(host).configure(engine, settings),
    refresh(host) {
      for (const roll of host === undefined ? rolls.values() : [rollOf(host)]) roll.refresh();
    },
    settled,
    close,
    [Symbol.asyncDispose]: close,
  };
}
