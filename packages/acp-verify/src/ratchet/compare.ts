import type { BaselineEntry } from "../baseline/types.js";
import { type EngineReport, works } from "../report.js";
import { keyOf, type Move } from "./finding.js";

/** One thing that the ratchet holds an engine to. */
interface Holding {
  /** As an accepted loss names it. */
  id: string;
  aspect: "works" | "advertises";
  name: string;
}

/** The id of an entry as a whole. */
export const wholeEngine = "engine";

export function holdingsOf({ checks, advertised }: BaselineEntry): Holding[] {
  const working = Object.keys(checks).filter((name) => works(checks[name]));
  return [
    ...working.map((name) => ({ id: `works:${name}`, aspect: "works" as const, name })),
    ...advertised.map((name) => ({ id: `advertises:${name}`, aspect: "advertises" as const, name })),
  ];
}

/** What `entry` has and `other` lacks. */
export function holdingsBeyond(entry: BaselineEntry, other: BaselineEntry): Holding[] {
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
