import type { CheckStatus } from "../report.js";

/** An engine is held once for each version of the protocol. */
export interface BaselineKey {
  engine: string;
  protocolVersion: number;
}

export interface BaselineEntry extends BaselineKey {
  version?: string;
  advertised: string[];
  checks: Record<string, CheckStatus>;
}

/** The record that a loss was seen and accepted, which tells it from a rewrite of the file. */
export interface AcceptedLoss extends BaselineKey {
  /** `works:CHECK`, `advertises:CAPABILITY`, or `engine` for the whole entry. */
  lost: string;
  /** The last version on record as having it. */
  lastVersion?: string;
  reason: string;
}

export interface Baseline {
  entries: BaselineEntry[];
  acceptedLosses: AcceptedLoss[];
}

export function sameKey(left: BaselineKey, right: BaselineKey): boolean {
  return left.engine === right.engine && left.protocolVersion === right.protocolVersion;
}
