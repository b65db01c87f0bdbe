import {
  type Capabilities,
  type CapabilityName,
  capabilityNames,
  type DeclaredCapabilities,
  effectiveCapabilities,
} from "@rollcall/acp-client";
import type { ProbeAnswer } from "./probe-agent.js";

export interface CapabilityChange {
  capability: CapabilityName;
  reason: string;
}

/**
 * Removes each declared capability that the agent denies. It adds none that the agent merely claims,
 * and an unreachable agent changes nothing.
 */
export function narrow(
  declared: DeclaredCapabilities,
  answer: ProbeAnswer,
): { capabilities: Capabilities; changes: CapabilityChange[] } {
  const flags = capabilityNames.map((name) => [name, declared[name] === true]);
  const capabilities = Object.fromEntries(flags) as Capabilities;
  if (!answer.reachable) return { capabilities, changes: [] };

  const { name = "The agent", version } = answer.agent;
  const { unadvertised } = declared;
  const supported = effectiveCapabilities({ advertised: answer.capabilities, version, unadvertised });
  const lost = capabilityNames.filter((capability) => capabilities[capability] && !supported[capability]);
  for (const capability of lost) capabilities[capability] = false;
  const who = version ? `${name} ${version}` : name;
  return {
    capabilities,
    changes: lost.map((capability) => ({ capability, reason: `${who} does not advertise ${capability}.` })),
  };
}
