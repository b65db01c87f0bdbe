import { isDeepStrictEqual } from "node:util";
import {
  type AcceptedLoss,
  type Baseline,
  type BaselineEntry,
  type BaselineKey,
  sameKey,
} from "../baseline.js";
import { type EngineReport, works } from "../report.js";

export type RatchetFindingKind =
  /** Something on record no longer works, or is no longer advertised. */
  | "lost"
  /** Something works or is advertised, and is not on record. */
  | "gained"
  /** A check moved between `broken`, `absent` and `untested`. */
  | "changed"
  /** A `measured` profile declares what did not work. */
  | "unproven"
  /** There is no whole report to judge. */
  | "unchecked"
  /** The base held something that the baseline has given up, with no accepted loss. */
  | "rewritten"
  /** The same, with an accepted loss. */
  | "accepted"
  | "version"
  | (string & {});

export interface RatchetFinding extends BaselineKey {
  kind: RatchetFindingKind;
  /** The check or capability, where it is about one. */
  name?: string;
  /** What moved. It can quote the agent. */
  message: string;
  /** It fails the ratchet. */
  failing: boolean;
}

/** A finding before it is known what will be recorded. */
export interface Move extends Omit<RatchetFinding, "failing"> {
  /** For a loss, what an acceptance of it records. */
  loss?: { lost: string; lastVersion?: string };
}

export function keyOf({ engine, protocolVersion }: BaselineKey): BaselineKey {
  return { engine, protocolVersion };
}

/** One thing that the ratchet holds an engine to. */
interface Holding {
  /** As an accepted loss names it. */
  id: string;
  aspect: "works" | "advertises";
  name: string;
}

/** The id of an entry as a whole. */
export const wholeEngine = "engine";

function holdingsOf({ checks, advertised }: BaselineEntry): Holding[] {
  const working = Object.keys(checks).filter((name) => works(checks[name]));
  return [
    ...working.map((name) => ({ id: `works:${name}`, aspect: "works" as const, name })),
    ...advertised.map((name) => ({ id: `advertises:${name}`, aspect: "advertises" as const, name })),
  ];
}

/** What `entry` has and `other` lacks. */
function holdingsBeyond(entry: BaselineEntry, other: BaselineEntry): Holding[] {
  const shared = new Set(holdingsOf(other).map(({ id }) => id));
  return holdingsOf(entry).filter(({ id }) => !shared.has(id));
}

export function toEntry(report: EngineReport, protocolVersion: number): BaselineEntry {
  const { engine, version, advertised = [] } = report;
  const checks = Object.fromEntries(
    Object.entries(report.checks).map(([name, { status }]) => [name, status]),
  );
  return { engine, protocolVersion, version, advertised, checks };
}

/** How an engine as it is `now` differs from its record. The report has the evidence. */
export function compare(held: BaselineEntry | undefined, now: BaselineEntry, report: EngineReport): Move[] {
  const key = keyOf(now);
  if (!held) {
    const statuses = Object.values(now.checks);
    const message = `It is new to the baseline, and passes ${statuses.filter(works).length} of ${statuses.length} checks.`;
    return [{ ...key, kind: "gained", message }];
  }
  const shift = (name: string) => {
    const [before = "not on record", after = "not checked"] = [held.checks[name], now.checks[name]];
    return `${name} was ${before}, and is ${after}. ${report.checks[name]?.evidence ?? ""}`.trim();
  };
  const describe = ({ aspect, name }: Holding, when: string) =>
    aspect === "works" ? shift(name) : `${name} is ${when} advertised.`;

  const lost = holdingsBeyond(held, now).map((holding) => ({
    kind: "lost",
    name: holding.name,
    message: describe(holding, "no longer"),
    loss: { lost: holding.id, lastVersion: held.version },
  }));
  const gained = holdingsBeyond(now, held).map((holding) => ({
    kind: "gained",
    name: holding.name,
    message: describe(holding, "now"),
  }));
  const changed = Object.keys(now.checks)
    .filter((name) => held.checks[name] !== now.checks[name])
    .filter((name) => ![...lost, ...gained].some((move) => move.name === name))
    .map((name) => ({ kind: "changed", name, message: shift(name) }));
  const message = `The version was ${held.version ?? "unknown"}, and is ${now.version ?? "unknown"}.`;
  const upgraded = held.version === now.version ? [] : [{ kind: "version", message }];
  return [...upgraded, ...lost, ...gained, ...changed].map((move) => ({ ...key, ...move }));
}

/** What `base` held and `baseline` does not. Each is excused only by an acceptance that is new since `base`. */
export function givenUp(base: Baseline, baseline: Baseline): Move[] {
  const inBase = (loss: AcceptedLoss) => base.acceptedLosses.some((old) => isDeepStrictEqual(old, loss));
  const fresh = baseline.acceptedLosses.filter((loss) => !inBase(loss));

  return base.entries.flatMap((held) => {
    const kept = baseline.entries.find((entry) => sameKey(entry, held));
    return lostFrom(held, kept).map(({ id, name, what }): Move => {
      const accepted = fresh.find((loss) => sameKey(loss, held) && loss.lost === id);
      const about = { ...keyOf(held), name };
      if (accepted)
        return { ...about, kind: "accepted", message: `The base held ${what}. ${accepted.reason}` };
      const message = `The base held ${what}, and the baseline no longer does.`;
      return { ...about, kind: "rewritten", message, loss: { lost: id, lastVersion: held.version } };
    });
  });
}

/** Adds acceptances. One goes again when the thing is back, so that it cannot excuse a second loss. */
export function withAccepted({ entries, acceptedLosses }: Baseline, moves: readonly Move[]): Baseline {
  const added = moves.flatMap((move) =>
    move.loss ? [{ ...keyOf(move), ...move.loss, reason: move.message }] : [],
  );
  const isBack = (loss: AcceptedLoss) =>
    entries.some(
      (entry) =>
        sameKey(entry, loss) &&
        (loss.lost === wholeEngine || holdingsOf(entry).some(({ id }) => id === loss.lost)),
    );
  const isReplaced = (loss: AcceptedLoss) =>
    added.some((next) => sameKey(next, loss) && next.lost === loss.lost);
  return {
    entries,
    acceptedLosses: [...acceptedLosses.filter((loss) => !isBack(loss) && !isReplaced(loss)), ...added],
  };
}

function lostFrom(held: BaselineEntry, kept?: BaselineEntry): { id: string; name?: string; what: string }[] {
  if (!kept) return [{ id: wholeEngine, what: "this engine" }];
  return holdingsBeyond(held, kept).map(({ id, aspect, name }) => ({
    id,
    name,
    what: `that ${name} ${aspect === "works" ? "works" : "is advertised"}`,
  }));
}
