import { RollcallError } from "@rollcall/acp-transport";
import { asUpgradeError, messageOf } from "@rollcall/helpers";
import type { TurnResult } from "../types/turn.js";

/** A failed turn, with what it had produced by then. */
export class TurnError extends RollcallError {
  override name = "TurnError";
  readonly partial: TurnResult;

  constructor(failure: RollcallError, partial: TurnResult) {
    super(failure.code, failure.message, { ...failure.toJSON(), cause: failure.cause });
    this.partial = partial;
  }

  override toJSON(): ReturnType<RollcallError["toJSON"]> & { partial: TurnResult } {
    return { ...super.toJSON(), partial: this.partial };
  }
}

/** The result of a turn that was cancelled before its prompt was sent. */
export function unsentResult(): TurnResult {
  return { outcome: "cancelled", text: "", finalText: "", toolCalls: [], denied: [], unapproved: [] };
}

/** An error that is not one of ours came from the caller's handler, or from a dialect's hook. */
export function asFailure(error: unknown): RollcallError {
  if (error instanceof RollcallError) return error;
  return asUpgradeError(error) ?? new RollcallError("handler-failed", messageOf(error), { cause: error });
}

export function asTurnError(error: unknown, partial?: TurnResult): TurnError {
  if (error instanceof TurnError && !partial) return error;
  return new TurnError(asFailure(error), { ...(partial ?? unsentResult()), outcome: "unknown" });
}
