import { constants } from "node:os";
import type { TurnResult } from "@rollcall/acp-client";
import { describeError, Interruption } from "./errors.js";

export const exitCodes = {
  ok: 0,
  failed: 1,
  usage: 2,
  timeout: 3,
  unreachable: 4,
  login: 5,
  otherOutcome: 6,
  checkFailed: 7,
  interrupted: 130,
} as const;

const byKind: Readonly<Record<string, number>> = {
  usage: exitCodes.usage,
  timeout: exitCodes.timeout,
  unreachable: exitCodes.unreachable,
  login: exitCodes.login,
};

/** The exit code of a turn that has ended. */
export function exitCodeForResult(
  { outcome, denied, unapproved }: TurnResult,
  { strict }: { strict?: boolean } = {},
): number {
  if (["check-failed", "check-altered", "invalid-output"].includes(outcome)) return exitCodes.checkFailed;
  if (strict && denied.length + unapproved.length > 0) return exitCodes.checkFailed;
  return outcome === "completed" ? exitCodes.ok : exitCodes.otherOutcome;
}

export function exitCodeFor(error: unknown): number {
  // As a shell reports them. Windows has no number for SIGPIPE.
  if (error instanceof Interruption) return 128 + (constants.signals[error.signal] ?? 13);
  return byKind[describeError(error).kind] ?? exitCodes.failed;
}
