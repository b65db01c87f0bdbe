import type { TurnResult, TurnUsage } from "@rollcall/acp-client";
import { asFailure, unsentResult } from "@rollcall/acp-client/internal";
import { omit, type RollcallError } from "@rollcall/helpers";
import type { TaskError, TaskResult } from "../types.js";

/** The result of a task that had no agent. Without an error, it was cancelled. */
export function emptyResult(error?: RollcallError): TaskResult<never> {
  const result = { ...unsentResult(), attempts: 0, durationMs: 0 } as TaskResult<never>;
  return error ? { ...result, outcome: "error", error: toTaskError(error) } : result;
}

/** The last turn's result, with the calls of all turns. */
export function combineTurns(turns: readonly TurnResult[]): TaskResult<never> {
  return {
    ...emptyResult(),
    ...turns.at(-1),
    toolCalls: turns.flatMap(({ toolCalls }) => toolCalls),
    denied: turns.flatMap(({ denied }) => denied),
    unapproved: turns.flatMap(({ unapproved }) => unapproved),
    // Only an output that was validated belongs in a task's result.
    output: undefined,
  };
}

/** Anything that was thrown, as a result holds it. The result has what a `TurnError` has in `partial`. */
export function toTaskError(thrown: unknown): TaskError {
  return omit(asFailure(thrown).toJSON(), ["partial"]) as TaskError;
}

export function tokensOf(usage: TurnUsage | undefined): number | undefined {
  const { inputTokens, outputTokens, totalTokens } = usage ?? {};
  if (inputTokens === undefined && outputTokens === undefined) return totalTokens;
  return totalTokens ?? (inputTokens ?? 0) + (outputTokens ?? 0);
}
