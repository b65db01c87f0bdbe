import type { ToolUse } from "@rollcall/engine-profiles/recipes";

interface PlanTools {
  /** The agent tells the model where to write its plan. */
  planFileIn(this: void, request: string): string;
  presentPlan: ToolUse;
}

function lastMatch(pattern: RegExp): PlanTools["planFileIn"] {
  return (request) => request.match(pattern)?.at(-1) ?? "no plan file was named";
}

/** How a scripted model works in plan mode, by engine id. */
export const planTools: Record<"kimi" | "grok", PlanTools> = {
  kimi: {
    planFileIn: lastMatch(/\/[^\s"`\\]+\/plans\/[\w-]+\.md/g),
    presentPlan: { name: "ExitPlanMode", input: {} },
  },
  grok: {
    planFileIn: lastMatch(/\/[^\s"`\\]+\/plan\.md/g),
    presentPlan: { name: "exit_plan_mode", input: {} },
  },
};
