import { RollcallError, type TurnResult } from "@rollcall/acp-client";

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

const insideSandbox =
  "This runs inside Rollcall's sandbox, where it can store no conversation or task, and start no owner. Run it outside.";

/** Goes by shape, since a plugin throws errors of its own copy of the class. */
export function describeError(error: unknown): ReturnType<RollcallError["toJSON"]> {
  const { name, code, message = String(error), syscall } = Object(error) as Partial<NodeJS.ErrnoException>;
  if (syscall === "uv_cwd" && code === "ENOENT")
    return { code: "missing-cwd", kind: "usage", message: "The current folder no longer exists" };
  const known = typeof code === "string" ? code : "unexpected";
  const details = error instanceof RollcallError || name === "RollcallError" ? (error as RollcallError) : {};
  const described = new RollcallError(known, message, details).toJSON();
  const isWalledIn = process.env.ROLLCALL_SANDBOX && /\b(EROFS|EPERM)\b|ENOENT.*, mkd/.test(message);
  return isWalledIn ? { ...described, hint: insideSandbox } : described;
}
