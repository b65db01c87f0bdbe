import type { Setup } from "@rollcall/acp-host/setup";
import type { EngineProfile } from "@rollcall/engine-profiles";
import type { Target } from "../launch/target.js";
import type { TurnPlan } from "../run/one-turn.js";
import { openForTurn } from "./open.js";
import { engineFor, findStored } from "./stored.js";

/** What `--session` changes about a run. */
export async function planConversation(
  setup: Setup,
  name: string,
  target: Target,
  flags: { host?: string; format?: string },
): Promise<{ engine: EngineProfile; host: string | undefined; open: TurnPlan["open"] }> {
  const stored = await findStored(setup, name);
  const host = flags.host ?? stored?.host;
  const named = { name, stateDir: setup.stateDir, host, stored };
  return {
    engine: engineFor(setup, { ...target, remote: host !== undefined }, stored),
    host,
    open: (options) => openForTurn(named, options, flags.format === "quiet"),
  };
}
