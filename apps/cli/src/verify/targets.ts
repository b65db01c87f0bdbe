import type { Setup } from "@rollcall/acp-host/setup";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { commandEngine, namedEngine } from "../launch/target.js";
import type { Invocation } from "../program/types.js";

/** The engines that were named, and the command after `--`. */
export function namedTargets(setup: Setup, { operands, argv }: Invocation): EngineProfile[] {
  const named = [...new Set(operands.map((id) => namedEngine(setup, id)))];
  return argv.length > 0 ? [...named, commandEngine({ argv })] : named;
}
