import type { BaselineKey } from "../baseline/types.js";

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
