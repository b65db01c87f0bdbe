import { setMaxListeners } from "node:events";
import { RollcallError } from "@rollcall/acp-client";
import type { Host } from "@rollcall/acp-host";
import {
  type AgentOptions,
  chooseEngine,
  openHost,
  planSession,
  type SessionPlan,
  type Setup,
} from "@rollcall/acp-host/setup";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { warn } from "../program/errors.js";
import { interruptible } from "../program/interrupts.js";

/** Gives `use` a plan for each of the `targets`, or with none, for every engine that the host knows. */
export function withEachEngine<Result>(
  setup: Setup,
  targets: readonly EngineProfile[],
  request: AgentOptions,
  use: (host: Host, plans: SessionPlan[]) => Promise<Result>,
): Promise<Result> {
  return interruptible(async (interrupts) => {
    const signal = interrupts.cancel;
    setMaxListeners(0, signal);
    const { host: name } = request;
    const host = await openHost(setup, { name, signal });
    if (name !== undefined)
      for (const { message, hint } of host.info.problems) warn(`On ${name}: ${message}`, hint);
    const known = () =>
      host.info.engines.map(({ id, label }) => ({
        ...chooseEngine(setup, { ...request, engine: id }),
        label,
      }));
    const plans = (targets.length > 0 ? targets : known()).map((engine) =>
      // No prompt is sent, so there is nothing to confine.
      planSession(setup, { ...request, engine, signal, sandbox: false }).catch((error: unknown) =>
        failingPlan(engine, error),
      ),
    );
    return Promise.all(plans)
      .then((ready) => use(host, ready))
      .finally(() => host.close());
  });
}

/** A fault in one engine's settings, such as a key that is not exported, is that engine's answer and stops no other. */
function failingPlan(engine: EngineProfile, error: unknown): SessionPlan {
  if (!(error instanceof RollcallError) || error.code !== "invalid-config") throw error;
  return {
    engine: { ...engine, launch: () => Promise.reject(error) },
    engineOptions: {},
    sessionOptions: {},
    warnings: [],
  };
}
