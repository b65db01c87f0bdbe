import { RollcallError } from "@rollcall/acp-client";
import type { Recipe } from "@rollcall/engine-profiles/recipes";
import { checkNames } from "../checks/all.js";
import type { CheckResult } from "../report.js";

/** Reported when a check starts, and with its `result` when it ends. */
export interface VerifyProgress {
  engine: string;
  check: string;
  done: number;
  total: number;
  result?: CheckResult;
}

export interface VerifyOptions {
  /** Set for the agent, which inherits next to nothing. `{url}` in a value is the scripted model's origin. */
  env?: Readonly<Record<string, string>>;
  protocolVersion?: number;
  /** Run only these. Default: all of `checkNames`. */
  checks?: readonly string[];
  /** By engine id, in place of the profiles' own. */
  recipes?: Readonly<Record<string, Recipe>>;
  /** A folder in which to keep each check's frames and model requests. */
  transcripts?: string;
  /** The longest that a start, a request or a turn may take. Default: one minute. */
  timeoutMs?: number;
  /** How many engines run at once. Default: one more than there are cores, and at most 4. */
  concurrency?: number;
  onProgress?: (progress: VerifyProgress) => void;
  /** Ends the agent and rejects with `aborted`. */
  signal?: AbortSignal;
}

export function checkOptions({ checks = [], timeoutMs = 1 }: VerifyOptions): void {
  const unknown = checks.find((name) => !checkNames.includes(name));
  if (unknown !== undefined) {
    throw new RollcallError("invalid-option", `There is no check called "${unknown}"`, {
      hint: `The checks are: ${checkNames.join(", ")}.`,
    });
  }
  if (!(timeoutMs > 0))
    throw new RollcallError("invalid-option", `timeoutMs must be above 0, and is ${timeoutMs}`);
}
