import { installedEngines, type Setup } from "@rollcall/acp-host/setup";
import {
  type Baseline,
  type EngineReport,
  ratchet as judge,
  type RatchetFinding,
  type RatchetResult,
  readBaseline,
  readReports,
  writeBaseline,
} from "@rollcall/acp-verify";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { namedTargets, readSetup } from "../launch/setup.js";
import { jsonLine, stdout } from "../output/channel.js";
import { hang, paragraphs, plural } from "../output/layout.js";
import { plain, plainLine } from "../output/plain.js";
import { exitCodes, usageError, warn } from "../program/errors.js";
import type { Invocation } from "../program/flags.js";
import { type LabFlags, runChecks } from "./verify.js";

interface RatchetFlags extends LabFlags {
  write?: boolean;
  acceptLoss?: boolean;
  base?: string;
  skip?: string[];
  drop?: string[];
  baseline?: string;
  from?: string;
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
  else stdout.writeLines(verdictLines(result, { file, judged, skipped, write }));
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

interface Scope {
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

interface Context {
  file: string;
  /** How many of its engines were judged. */
  judged: number;
  skipped: readonly string[];
  write?: boolean;
}

const toRecord = "To record a gain or a change, run this again with --write, and commit the baseline.";

/** What to do, by the kind of a failing finding. */
const advice: Readonly<Record<string, string>> = {
  lost: "To see why something was lost, run rollcall verify ENGINE --check NAME --transcripts DIR. To give it up, run this again with --write --accept-loss.",
  gained: toRecord,
  changed: toRecord,
  unproven:
    "A measured profile may declare only what works. Remove the capability from it, or turn it off under the engine's capabilities in the config.",
  unchecked:
    "Each engine in the baseline needs a whole report, over the version given by --protocol. Install it, or give its command after --. To leave it out, give --skip ENGINE, and to remove it for good, --drop ENGINE --write --accept-loss.",
  rewritten:
    "Restore what the base held. If the loss is meant, put that on record: run this again with --write --accept-loss.",
};

/** What moved, what to do about it, and a last line that sums up. */
function verdictLines(result: RatchetResult, context: Context): string[] {
  const { findings } = result;
  const failing = findings.filter((finding) => finding.failing);
  // With --write, a gain fails only because something else stands in the way.
  const steps = new Set(failing.flatMap(({ kind }) => advice[kind] ?? []));
  if (context.write) steps.delete(toRecord);
  return paragraphs([
    findings.flatMap(findingLines),
    ...[...steps].map((step) => hang("", step, stdout.columns)),
    hang("", summary(result, failing.length, context), stdout.columns),
  ]);
}

function findingLines({ kind, engine, protocolVersion, message, failing }: RatchetFinding): string[] {
  const { red, dim } = stdout.style;
  const lead = (failing ? red : dim)(`${failing ? "✗" : "·"} ${kind.padEnd(9)} `);
  const over = protocolVersion === 1 ? "" : ` (v${protocolVersion})`;
  return hang(lead, `${plainLine(engine)}${over}: ${plain(message).trim()}`, stdout.columns);
}

function summary({ passed, recorded }: RatchetResult, failures: number, context: Context): string {
  const { file, judged, skipped, write } = context;
  const sentences = [
    !passed && `The ratchet fails, with ${plural(failures, "finding")}.`,
    recorded && `Recorded ${plural(judged, "engine")} in ${file}.`,
    write && !recorded && `${file} was not written.`,
    passed && !recorded && `The ratchet holds for ${plural(judged, "engine")} in ${file}.`,
    skipped.length > 0 && `Left out: ${skipped.join(", ")}.`,
  ];
  return plainLine(sentences.filter(Boolean).join(" "));
}
