import { sumCosts, sumUsage, type TurnResult } from "@rollcall/acp-client";

/** The last turn's result, with the calls, the usage and the cost of all turns. */
export function combineTurns(turns: readonly TurnResult[]): TurnResult {
  const nothing: TurnResult = {
    outcome: "unknown",
    text: "",
    finalText: "",
    toolCalls: [],
    denied: [],
    unapproved: [],
  };
  const combined = turns.reduce(
    (all, turn) => ({
      ...turn,
      toolCalls: [...all.toolCalls, ...turn.toolCalls],
      denied: [...all.denied, ...turn.denied],
      unapproved: [...all.unapproved, ...turn.unapproved],
      // Only an output that was validated belongs in a task's result.
      output: undefined,
    }),
    nothing,
  );
  return {
    ...combined,
    usage: sumUsage(turns.map(({ usage }) => usage)),
    cost: sumCosts(turns.map(({ cost }) => cost)),
  };
}
