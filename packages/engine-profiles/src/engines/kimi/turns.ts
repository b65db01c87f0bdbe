import type { Dialect, Notice } from "@rollcall/acp-client";

export const logHint =
  "Kimi logs the cause in logs/kimi-code.log, in the session's folder under ~/.kimi-code/sessions.";

export function readNotice(text: string): Notice | undefined {
  const compacts = /^(Compacting conversation context(…$| with instruction: )|Compaction completed\.\n- )/;
  return compacts.test(text) ? { level: "info", text } : undefined;
}

/** The tools after which Kimi may end a turn on purpose. */
const endingTools = ["ExitPlanMode", "UpdateGoal", "SetGoalBudget"];

/** Kimi ends a failed turn like any other, but it never takes silence for the answer to a tool's result. */
export const readFailure: NonNullable<Dialect["readFailure"]> = ({ stopReason, toolCalls }, { endedOn }) => {
  const last = toolCalls.at(-1);
  if (stopReason !== "end_turn" || endedOn !== "tool") return undefined;
  if (!last || endingTools.includes(last.name ?? "")) return undefined;
  return { message: `the model gave no answer after a tool call. ${logHint}` };
};
