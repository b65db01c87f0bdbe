import type { EngineProfile } from "@rollcall/engine-profiles";
import type { Baseline } from "../baseline/types.js";
import type { EngineReport } from "../report.js";
import type { RatchetFinding } from "./finding.js";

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
