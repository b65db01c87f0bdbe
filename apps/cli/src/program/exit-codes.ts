import { constants } from "node:os";
import { RollcallError, type TurnResult } from "@rollcall/acp-client";
import { textAt } from "@rollcall/helpers";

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

const byErrorCode: Readonly<Record<string, number>> = {
  usage: exitCodes.usage,
  "invalid-option": exitCodes.usage,
  "invalid-config": exitCodes.usage,
  "invalid-engine": exitCodes.usage,
  "invalid-baseline": exitCodes.usage,
  "baseline-too-new": exitCodes.usage,
  "invalid-report": exitCodes.usage,
  "invalid-recipe": exitCodes.usage,
  "invalid-source": exitCodes.usage,
  "engine-exists": exitCodes.usage,
  "invalid-ref": exitCodes.usage,
  "unknown-engine": exitCodes.usage,
  "unknown-host": exitCodes.usage,
  "plugin-failed": exitCodes.usage,
  "missing-cwd": exitCodes.usage,
  "invalid-name": exitCodes.usage,
  "conversation-not-found": exitCodes.usage,
  "conversation-exists": exitCodes.usage,
  "conversation-mismatch": exitCodes.usage,
  "request-not-found": exitCodes.usage,
  "turn-not-found": exitCodes.usage,
  unsupported: exitCodes.usage,
  timeout: exitCodes.timeout,
  "not-installed": exitCodes.unreachable,
  "missing-interpreter": exitCodes.unreachable,
  "not-executable": exitCodes.unreachable,
  "spawn-failed": exitCodes.unreachable,
  "sandbox-unavailable": exitCodes.unreachable,
  "host-unreachable": exitCodes.unreachable,
  "host-version": exitCodes.unreachable,
  "auth-required": exitCodes.login,
};

/** A failure before the handshake ended. The same `exited` means something else in a turn. */
class StartError extends RollcallError {
  override name = "StartError";
}

export function throwAsStartError(cause: unknown): never {
  throw cause instanceof RollcallError
    ? new StartError(cause.code, cause.message, { ...cause.toJSON(), cause })
    : cause;
}

/** We were told to stop, by a signal or by the reader of our output leaving. */
export class Interruption extends RollcallError {
  readonly signal: NodeJS.Signals;

  constructor(signal: NodeJS.Signals) {
    super("interrupted", signal === "SIGINT" ? "Interrupted" : `Interrupted by ${signal}`);
    this.signal = signal;
  }
}

/** A failure, with as much of the turn as there was. */
export type WithPartial = Error & { partial?: TurnResult };

export function usageError(message: string, hint?: string): RollcallError {
  return new RollcallError("usage", message, { hint });
}

/** The exit code of a turn that has ended. */
export function exitCodeForResult(
  { outcome, denied, unapproved = [] }: TurnResult,
  { strict }: { strict?: boolean } = {},
): number {
  if (outcome === "check-failed" || outcome === "invalid-output") return exitCodes.checkFailed;
  if (strict && denied.length + unapproved.length > 0) return exitCodes.checkFailed;
  return outcome === "completed" ? exitCodes.ok : exitCodes.otherOutcome;
}

export function exitCodeFor(error: unknown): number {
  // As a shell reports them. Windows has no number for SIGPIPE.
  if (error instanceof Interruption) return 128 + (constants.signals[error.signal] ?? 13);
  // One that happened in an owner process comes from the log, as the cause.
  const failedToStart = error instanceof StartError || textAt(error, "cause", "name") === "StartError";
  const fallback = failedToStart ? exitCodes.unreachable : exitCodes.failed;
  return byErrorCode[describeError(error).code] ?? fallback;
}

/** Goes by shape, since a plugin throws errors of its own copy of the class. */
export function describeError(error: unknown): ReturnType<RollcallError["toJSON"]> {
  const { name, code, message, syscall } = Object(error) as Partial<NodeJS.ErrnoException>;
  if (syscall === "uv_cwd" && code === "ENOENT")
    return { code: "missing-cwd", message: "The current folder no longer exists" };
  const known = error instanceof RollcallError || name === "RollcallError";
  if (known) return (error as RollcallError).toJSON();
  return { code: typeof code === "string" ? code : "unexpected", message: message ?? String(error) };
}
