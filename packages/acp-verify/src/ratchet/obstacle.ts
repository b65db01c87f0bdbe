import type { BaselineEntry } from "../baseline/types.js";
import { checkNames } from "../checks/all.js";
import type { EngineReport } from "../report.js";

/** Why a report cannot be judged. None of these is a loss, so none can be accepted. */
export function whyUnchecked(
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
