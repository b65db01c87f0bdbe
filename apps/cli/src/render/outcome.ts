import type { TurnResult } from "@rollcall/acp-client";
import { plain, plainLine } from "../output/plain.js";

const explanations: Readonly<Record<string, string>> = {
  cancelled: "the turn was cancelled",
  denied: "the turn ended because a step was denied",
  refused: "the agent refused",
  limit: "the agent reached a limit",
  "check-failed": "the check still fails, and no attempts are left",
  "check-altered": "the agent altered the check",
  "invalid-output": "the answer still does not fit the schema, and no attempts are left",
  empty: "the turn was empty, which is how some agents report a failure",
};

/** Why a turn did not complete, in words. */
export function explainOutcome({ outcome, stopReason, hint }: TurnResult): string {
  const explanation = explanations[outcome] ?? "the agent stopped for an unknown reason";
  const telling = stopReason && (outcome === "limit" || !explanations[outcome]);
  return `${explanation}${telling ? ` (${plainLine(stopReason)})` : ""}${hint ? `\n${plain(hint).trim()}` : ""}`;
}
