import { installedEngines, type Setup } from "@rollcall/acp-host/setup";
import {
  type Baseline,
  type EngineReport,
  ratchet as judge,
  readBaseline,
  readReports,
  writeBaseline,
} from "@rollcall/acp-verify";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { readSetup } from "../launch/setup.js";
import { namedTargets } from "../launch/target.js";
import { stdout } from "../output/channel.js";
import { jsonLine } from "../output/json.js";
import { joinLines } from "../output/layout.js";
import { usageError } from "../program/errors.js";
import { exitCodes } from "../program/exit-codes.js";
import { warn } from "../program/report.js";
import type { Invocation } from "../program/types.js";
import { type LabFlags, runChecks } from "../verify/run-checks.js";
import { verdictLines } from "../verify/verdict.js";

interface RatchetFlags extends LabFlags {
  write?: boolean;
  acceptLoss?: boolean;
  base?: string;
  skip?: string[];
  drop?: string[];
  baseline?: string;
  from?: string;
  json?: boolean;
}

function checkRatchetFlags(flags: RatchetFlags): void {
  if (flags.acceptLoss && !flags.write) {
    throw usageError("--accept-loss needs --write", "A loss is accepted by recording it in the baseline.");
  }
  if (flags.drop && !flags.acceptLoss) {
    throw usageError("--drop needs --write --accept-loss", "To leave an engine out of one run, give --skip.");
  }
  const idle = (["env", "recipe", "concurrency", "timeout", "transcripts"] as const).find(
    (name) => flags[name],
  );
  if (flags.from !== undefined && idle)
    throw usageError(`--${idle} has no effect with --from, which runs no agent`);
}

export async function ratchet(invocation: Invocation<RatchetFlags>): Promise<number> {
  const { flags } = invocation;
  checkRatchetFlags(flags);
  const { baseline: file = "capabilities.baseline.json", protocol: protocolVersion = 1, write } = flags;
  const setup = await readSetup(flags);
  const named = namedTargets(setup, invocation);
  const before = await readBaseline(file);
  if (!before && !write) {
    throw usageError(
      `There is no baseline at ${file}`,
      "Start one with --write, or name another with --baseline.",
    );
  }
  const base = await readBase(file, flags.base);
  const held = enginesIn(before, protocolVersion);
  const reports = await gather({ setup, named, held }, flags);
  const only = named.length > 0 ? named.map(({ id }) => id) : undefined;

  const result = judge({
    reports,
    // The agents took minutes, in which a run over another protocol may have written.
    baseline: await readBaseline(file),
    base,
    profiles: [...named, ...setup.engines],
    protocolVersion,
    only,
    skip: flags.skip,
    drop: flags.drop,
    record: write,
    acceptLoss: flags.acceptLoss,
  });
  const { passed, findings, recorded } = result;
  if (recorded) await writeBaseline(file, recorded);

  const after = enginesIn(recorded ?? before, protocolVersion);
  const skipped = after.filter((engine) => flags.skip?.includes(engine) || only?.includes(engine) === false);
  const judged = after.length - skipped.length;
  if (flags.json) stdout.write(jsonLine({ passed, written: recorded !== undefined, skipped, findings }, 2));
  else stdout.write(joinLines(verdictLines(result, { file, judged, skipped, write })));
  return passed ? exitCodes.ok : exitCodes.failed;
}

async function readBase(file: string, ref: string | undefined): Promise<Baseline | undefined> {
  if (ref === undefined) return undefined;
  const base = await readBaseline(file, { ref });
  if (!base) warn(`${ref} has no ${file}, so there is nothing earlier to hold it to.`);
  return base;
}

function enginesIn(baseline: Baseline | undefined, protocolVersion: number): string[] {
  const entries = baseline?.entries.filter((entry) => entry.protocolVersion === protocolVersion) ?? [];
  return entries.map(({ engine }) => engine);
}

export interface Scope {
  setup: Setup;
  named: readonly EngineProfile[];
  /** The engines that the baseline has for this version of the protocol. */
  held: readonly string[];
}

/** The reports to judge. A baseline only names engines, so one from a stranger cannot make us run its commands. */
async function gather({ setup, named, held }: Scope, flags: RatchetFlags): Promise<EngineReport[]> {
  if (flags.from !== undefined) return readReports(flags.from);
  const { skip = [], drop = [], protocol = 1, write } = flags;
  const usual = () =>
    held.length === 0 && write
      ? installedEngines(setup)
      : setup.engines.filter(({ id }) => held.includes(id));
  const engines = (named.length > 0 ? named : usual()).filter(({ id }) => ![...skip, ...drop].includes(id));
  return runChecks(engines, { ...flags, protocol });
}
