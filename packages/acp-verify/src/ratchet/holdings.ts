import type { BaselineEntry } from "../baseline/types.js";
import { works } from "../report.js";

/** One thing that the ratchet holds an engine to. */
export interface Holding {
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
