import {
  type Capabilities,
  capabilityNames,
  effectiveCapabilities,
  RollcallError,
} from "@rollcall/acp-client";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { type Baseline, type BaselineEntry, sameKey } from "../baseline.js";
import { checkNames } from "../checks/all.js";
import { type EngineReport, works } from "../report.js";
import {
  compare,
  givenUp,
  keyOf,
  type Move,
  type RatchetFinding,
  toEntry,
  wholeEngine,
  withAccepted,
} from "./compare.js";

export interface RatchetOptions {
  reports: readonly EngineReport[];
  /** Default: an empty one. */
  baseline?: Baseline;
  /** An earlier commit's baseline. What it held may be given up only by an accepted loss. */
  base?: Baseline;
  /** The reports of `measured` ones must bear out what they declare. */
  profiles?: readonly EngineProfile[];
  /** The version that the engines were offered. Default: 1. */
  protocolVersion?: number;
  /** Judge just these, each of which must have a report. Default: all in the baseline or the reports. */
  only?: readonly string[];
  /** Engines that are not judged. Their entries stay as they are. */
  skip?: readonly string[];
  /** Engines whose entries are to go, which is a loss. */
  drop?: readonly string[];
  /** Work out the baseline that records these reports. */
  record?: boolean;
  /** With `record`, record losses too. */
  acceptLoss?: boolean;
}

export interface RatchetResult {
  /** No finding is failing. */
  passed: boolean;
  findings: RatchetFinding[];
  /** With `record`, the baseline to write, unless a finding stands in the way. */
  recorded?: Baseline;
}

const remarks = ["version", "accepted"];

/** Holds reports to a baseline. It reads and writes nothing. */
export function ratchet(options: RatchetOptions): RatchetResult {
  const { baseline = { entries: [], acceptedLosses: [] }, base, record, acceptLoss } = options;
  const { moves, entries } = survey(options);

  if (record) {
    const next = withAccepted({ ...baseline, entries }, moves);
    const past = (base ? givenUp(base, next) : []).filter(({ kind }) => kind === "rewritten");
    const all = [...moves, ...past];
    if (!all.some(({ kind, loss }) => kind === "unchecked" || (loss && !acceptLoss))) {
      // No baseline mends a profile, so that alone still fails.
      return { ...verdict(all, ({ kind }) => kind === "unproven"), recorded: withAccepted(next, past) };
    }
  }
  return verdict([...moves, ...(base ? givenUp(base, baseline) : [])], ({ kind }) => !remarks.includes(kind));
}

function verdict(moves: readonly Move[], fails: (move: Move) => boolean): RatchetResult {
  const findings = moves.map((move) => {
    const { kind, name, message } = move;
    return { kind, ...keyOf(move), name, message, failing: fails(move) };
  });
  return { passed: !findings.some(({ failing }) => failing), findings };
}

interface Survey {
  moves: Move[];
  /** The baseline's entries as they would be with all the moves recorded. */
  entries: BaselineEntry[];
}

/** Sets the reports against the baseline's entries for one version of the protocol. */
function survey(options: RatchetOptions): Survey {
  const { reports, baseline, base, protocolVersion = 1, skip = [], drop = [] } = options;
  const entries = baseline?.entries ?? [];
  const onRecord = entries
    .filter((entry) => entry.protocolVersion === protocolVersion)
    .map(({ engine }) => engine);
  const stranger = drop.find((engine) => !onRecord.includes(engine));
  if (stranger !== undefined) {
    throw new RollcallError(
      "invalid-option",
      `The baseline has no "${stranger}" over v${protocolVersion} to drop`,
    );
  }
  // A newcomer that fell back has nothing to be held to over this version.
  const reported = reports.filter(
    (report) => (report.protocolVersion ?? protocolVersion) === protocolVersion,
  );
  const chosen = options.only ?? [...onRecord, ...reported.map(({ engine }) => engine)];
  const engines = [...new Set([...chosen.filter((engine) => !skip.includes(engine)), ...drop])];
  if (engines.length === 0 && !base) {
    const message = `There is no engine to hold over v${protocolVersion} of the protocol`;
    throw new RollcallError("invalid-option", message, {
      hint: "Each one was left out, or speaks another version.",
    });
  }

  const surveys = engines.map((engine) => surveyEngine(engine, options));
  const others = entries.filter(
    (entry) => !engines.some((engine) => sameKey(entry, { engine, protocolVersion })),
  );
  return {
    moves: surveys.flatMap((one) => one.moves),
    entries: [...others, ...surveys.flatMap((one) => one.entries)],
  };
}

function surveyEngine(engine: string, options: RatchetOptions): Survey {
  const { reports, baseline, profiles = [], protocolVersion = 1, drop = [] } = options;
  const key = { engine, protocolVersion };
  const held = baseline?.entries.find((entry) => sameKey(entry, key));
  if (drop.includes(engine)) {
    const loss = { lost: wholeEngine, lastVersion: held?.version };
    return { moves: [{ ...key, kind: "lost", message: "It was dropped by name.", loss }], entries: [] };
  }
  const unchecked = (message: string) => ({
    moves: [{ ...key, kind: "unchecked", message }],
    entries: held ? [held] : [],
  });
  const report = reports.find((one) => one.engine === engine);
  if (!report) return unchecked("There is no report on it.");
  const obstacle = whyUnchecked(report, held, protocolVersion);
  if (obstacle) return unchecked(obstacle);

  const now = toEntry(report, protocolVersion);
  const profile = profiles.find(({ id }) => id === engine);
  const claims = profile ? unproven(profile, report, protocolVersion) : [];
  return { moves: [...compare(held, now, report), ...claims], entries: [now] };
}

/** Why a report cannot be judged. None of these is a loss, so none can be accepted. */
function whyUnchecked(
  report: EngineReport,
  held: BaselineEntry | undefined,
  protocolVersion: number,
): string | undefined {
  if (report.unreachable) {
    const { reason, hint } = report.unreachable;
    return `It cannot be reached: ${reason}${hint ? `\n${hint}` : ""}`;
  }
  const spoken = report.protocolVersion ?? protocolVersion;
  if (spoken !== protocolVersion) return `It spoke v${spoken} of the protocol, and not v${protocolVersion}.`;
  // A check that this version no longer has is not the report's omission.
  const missing = checkNames.filter((name) => held?.checks[name] && !report.checks[name]);
  if (missing.length === 0) return undefined;
  return `Its report lacks ${missing.length} of the checks on record, first ${missing[0]}. It must come from a whole run.`;
}

/** What a `measured` profile declares, outright or for this version, and the report does not bear out. */
function unproven(profile: EngineProfile, report: EngineReport, protocolVersion: number): Move[] {
  if (profile.source !== "measured") return [];
  const { engine, version, checks } = report;
  const { unadvertised, ...flags } = profile.capabilities;
  const declared = effectiveCapabilities({ advertised: flags as Capabilities, version, unadvertised });
  return capabilityNames
    .filter((name) => declared[name] && !works(checks[name]?.status))
    .map((name) => {
      const { status = "not checked", evidence = "" } = checks[name] ?? {};
      const message = `Its profile declares ${name}, which is ${status}. ${evidence}`.trim();
      return { engine, protocolVersion, kind: "unproven", name, message };
    });
}
