import type { Call, Fields } from "../server/types.js";
import type { Journal } from "./journal.js";
import type { UsageStep } from "./types.js";

const contextSize = 200_000;

/** Reports usage as real agents do: the context and the session's cost as they grow, and a turn's tokens at its end. */
export class UsageMeter {
  readonly #journal: Journal;
  readonly #turns = new WeakMap<Call, { inputTokens: number; outputTokens: number }>();

  /** The journal keeps a session's cost across launches. */
  constructor(journal: Journal) {
    this.#journal = journal;
  }

  report({ usage: { inputTokens = 0, outputTokens = 0, cost } }: UsageStep, call: Call): void {
    const turn = this.#turns.get(call) ?? { inputTokens: 0, outputTokens: 0 };
    this.#turns.set(call, {
      inputTokens: turn.inputTokens + inputTokens,
      outputTokens: turn.outputTokens + outputTokens,
    });
    if (cost !== undefined) this.#journal.add("costs", { sessionId: call.sessionId, cost });
    const costs = this.#journal.read("costs").filter(({ sessionId }) => sessionId === call.sessionId);
    const amount = costs.reduce((sum, entry) => sum + entry.cost, 0);
    call.update({
      sessionUpdate: "usage_update",
      used: inputTokens + outputTokens,
      size: contextSize,
      cost: cost === undefined ? undefined : { amount, currency: "USD" },
    });
  }

  /** The default answer with the turn's tokens, if its steps reported any. */
  answerFor(call: Call): Fields | undefined {
    const turn = this.#turns.get(call);
    if (!turn) return undefined;
    return {
      ...(call.byDefault() as Fields),
      usage: { ...turn, totalTokens: turn.inputTokens + turn.outputTokens },
    };
  }
}
