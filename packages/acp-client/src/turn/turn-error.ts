import { RollcallError } from "@rollcall/acp-transport";
import type { TurnResult } from "../types/turn.js";

/** A failed turn, with what it had produced by then. */
export class TurnError extends RollcallError {
  override name = "TurnError";
  readonly partial: TurnResult;

  constructor(failure: RollcallError, partial: TurnResult) {
    const { code, message, engine, hint, stderr, exit, rpc, cause } = failure;
    super(code, message, { engine, hint, stderr, exit, rpc, cause });
    this.partial = partial;
  }
}
