import { installedEngines, type Setup } from "@rollcall/acp-host/setup";
import { type EngineReport, readReports } from "@rollcall/acp-verify";
import type { EngineProfile } from "@rollcall/engine-profiles";
import type { RatchetFlags } from "./ratchet-flags.js";
import { runChecks } from "./run-checks.js";

export interface Scope {
  setup: Setup;
  named: readonly EngineProfile[];
  /** The engines that the baseline has for this version of the protocol. */
  held: readonly string[];
}

/** The reports to judge. A baseline only names engines, so one from a stranger cannot make us run its commands. */
export async function gather({ setup, named, held }: Scope, flags: RatchetFlags): Promise<EngineReport[]> {
  if (flags.from !== undefined) return readReports(flags.from);
  const { skip = [], drop = [], protocol = 1, write } = flags;
  const usual = () =>
    held.length === 0 && write
      ? installedEngines(setup)
      : setup.engines.filter(({ id }) => held.includes(id));
  const engines = (named.length > 0 ? named : usual()).filter(({ id }) => ![...skip, ...drop].includes(id));
  return runChecks(engines, { ...flags, protocol });
}
