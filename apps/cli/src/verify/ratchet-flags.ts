import { usageError } from "../program/errors.js";
import type { LabFlags } from "./run-checks.js";

export interface RatchetFlags extends LabFlags {
  write?: boolean;
  acceptLoss?: boolean;
  base?: string;
  skip?: string[];
  drop?: string[];
  baseline?: string;
  from?: string;
  json?: boolean;
}

export function checkRatchetFlags(flags: RatchetFlags): void {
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
