import type { TurnResult, TurnUsage } from "@rollcall/acp-client";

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
  return turns.reduce(
    (all, turn) => ({
      ...turn,
      toolCalls: [...all.toolCalls, ...turn.toolCalls],
      denied: [...all.denied, ...turn.denied],
      unapproved: [...all.unapproved, ...turn.unapproved],
      usage: addUsage(all.usage, turn.usage),
      cost:
        all.cost && turn.cost
          ? { ...turn.cost, amount: all.cost.amount + turn.cost.amount }
          : (all.cost ?? turn.cost),
      // Only an output that was validated belongs in a task's result.
      output: undefined,
    }),
    nothing,
  );
}

function addUsage(earlier: TurnUsage | undefined, later: TurnUsage | undefined): TurnUsage | undefined {
  if (!earlier || !later) return earlier ?? later;
  const names = Object.keys({ ...earlier, ...later }) as (keyof TurnUsage)[];
  return Object.fromEntries(names.map((name) => [name, (earlier[name] ?? 0) + (later[name] ?? 0)]));
}
