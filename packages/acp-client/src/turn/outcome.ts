import type { Outcome } from "../types/turn.js";
import type { TurnSummary } from "./turn-summary.js";

export interface TurnEnd extends Pick<TurnSummary, "refusal"> {
  stopReason: string | undefined;
  cancelledByUs: boolean;
  /** No output, where some was due. */
  empty: boolean;
}

export function outcomeOf({ stopReason, cancelledByUs, refusal, empty }: TurnEnd): Outcome {
  if (cancelledByUs) return "cancelled";
  switch (stopReason) {
    case "end_turn":
      if (refusal === "last") return "denied";
      return empty ? "empty" : "completed";
    case "cancelled":
      return refusal === "none" ? "cancelled" : "denied";
    case "refusal":
      return "refused";
    case "max_tokens":
    case "max_turn_requests":
      return "limit";
    default:
      return "unknown";
  }
}
