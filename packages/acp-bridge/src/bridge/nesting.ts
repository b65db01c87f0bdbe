import { RollcallError } from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";

const depthVariable = "ROLLCALL_BRIDGE_DEPTH";
const maxDepth = 4;

/**
 * The variable that tells an engine's descendants how many bridges are above them. An editor's entry for the
 * bridge, pasted into our config, would otherwise start bridges without end.
 */
export function nextBridgeDepth({ id }: EngineProfile): Record<string, string> {
  const depth = Number(process.env[depthVariable]) || 0;
  if (depth < maxDepth) return { [depthVariable]: String(depth + 1) };
  const message = `The engine "${id}" seems to be the bridge itself: ${depth} bridges have started one another`;
  throw new RollcallError("invalid-config", message, {
    hint: 'Under "engines" in the config, give the agent\'s own command, and not rollcall bridge.',
  });
}
