import { capabilityNames } from "@rollcall/acp-client";
import { narrow, type ProbeAnswer } from "@rollcall/acp-probe";
import type { EngineProfile } from "@rollcall/engine-profiles";
import type { Registration, RegistryChange } from "./types.js";

const unasked: ProbeAnswer = { reachable: false, code: "timeout", reason: "It has not been asked yet" };

export function declare(host: string, engine: EngineProfile): Registration {
  return { host, engine, ...narrow(engine.capabilities, unasked) };
}

/** The change that an answer calls for, if any. It starts from the declaration, so an update can undo a loss. */
export function reconsider(previous: Registration, answer: ProbeAnswer): RegistryChange | undefined {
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
