import { setTimeout as sleep } from "node:timers/promises";
import { type AgentEvent, type Session, type Turn, TurnError, type TurnResult } from "@rollcall/acp-client";
import { withoutUndefined } from "@rollcall/helpers";
import type { Problem, TaskCheck } from "../check/task-check.js";
import { describeOutput, readOutput } from "../output/answer.js";
import type { Validator } from "../output/schema.js";
import type { Task, TaskResult } from "../types.js";
import type { Budget } from "./limits.js";
import { toTaskError } from "./result.js";

/** `onEvent` gets the task's own events, and `onAgentEvent` those of its turns. */
interface AttemptOptions<Output> extends Omit<Task, "prompt"> {
  session: Pick<Session, "prompt">;
  budget: Budget;
  validator: Validator<Output> | undefined;
  check: TaskCheck | undefined;
  onAgentEvent: Task["onEvent"];
}

/** After any other outcome there is nothing to check, and asking again would not help. */
const worthChecking = new Set(["completed", "denied", "empty", "unknown"]);

/** A provider that asks for a longer wait than this is not waited for. */
export const longestWaitMs: number = 15 * 60_000;

/** Prompts until the output fits and the check passes. Its fields say how far it got, also after a failure. */
export class Attempts<Output> {
  /** The turns that have ended, also those that failed. */
  readonly turns: TurnResult[] = [];
  count = 0;
  retries = 0;
  /** The time spent waiting for retries. */
  waitedMs = 0;
  /** What the task makes of its last turn. */
  verdict: Partial<TaskResult<Output>> = {};
  latestTurn: Turn | undefined;
  readonly #options: AttemptOptions<Output>;

  constructor(options: AttemptOptions<Output>) {
    this.#options = options;
  }

  async run(firstPrompt: string): Promise<void> {
    const { attempts = 3, signal, validator, budget, onEvent } = this.#options;
    let request = firstPrompt;
    let reason: string | undefined;
    while (this.count < attempts && request !== "") {
      await onEvent?.({ type: "attempt-started", attempt: ++this.count, attempts, reason });
      this.verdict = { check: this.verdict.check };
      const turn = await this.#runWithRetries(
        validator ? `${request}\n\n${describeOutput(validator)}` : request,
      );
      if (this.verdict.outcome === "limit") return;
      if (!worthChecking.has(turn.outcome)) break;

      const problems = await this.#judge(turn, this.count === attempts);
      if (signal?.aborted) this.verdict.outcome = "cancelled";
      if (signal?.aborted || !problems[0]) break;
      reason = problems.map(({ summary }) => summary).join(" ");
      this.verdict.outcome = problems[0].outcome;
      this.verdict.hint = [reason, ...problems.flatMap(({ advice }) => advice ?? [])].join(" ");
      request = problems.flatMap(({ prompt }) => prompt ?? []).join("\n\n");
    }
    if (signal?.aborted) return;
    for (const notice of budget.noticesOfMissingFigures()) await onEvent?.({ type: "notice", ...notice });
  }

  async #runWithRetries(prompt: string): Promise<TurnResult> {
    const { retries = 0, signal, budget, onEvent } = this.#options;
    for (let request = prompt; ; ) {
      try {
        return await this.#runTurn(request);
      } catch (error) {
        if (!(error instanceof TurnError)) throw error;
        this.turns.push(error.partial);
        const backOffMs = Math.min(60_000, 2000 * 2 ** this.retries) * (0.5 + Math.random() / 2);
        const waitMs = Math.round(error.retryAfterMs ?? backOffMs);
        if (!error.retryable || this.retries >= retries || waitMs > longestWaitMs) throw error;
        budget.endTurn(error.partial);
        if (budget.exceeded) {
          Object.assign(this.verdict, { outcome: "limit", ...budget.exceeded });
          return error.partial;
        }
        await onEvent?.({
          type: "retry-planned",
          retry: ++this.retries,
          retries,
          waitMs,
          error: toTaskError(error),
        });
        const waitStart = performance.now();
        // The next turn sees the signal, and ends as cancelled.
        await sleep(waitMs, undefined, { signal }).catch(() => {});
        this.waitedMs += performance.now() - waitStart;
        // An agent may not have kept the prompt of a turn that failed.
        request = `A temporary failure cut your last turn short. Go on from where it stopped.\n\n${prompt}`;
      }
    }
  }

  /** A turn that passes a limit is cancelled, and the verdict says so. */
  async #runTurn(prompt: string): Promise<TurnResult> {
    const { session, signal, budget, validator, onAgentEvent } = this.#options;
    function onEvent(event: AgentEvent): unknown {
      budget.add(event);
      if (event.type === "tool" || event.type === "usage") budget.check();
      return onAgentEvent?.(event);
    }
    const attachments = this.count === 1 ? this.#options.attachments : undefined;
    const outputSchema = validator?.jsonSchema;
    const turn = session.prompt(prompt, withoutUndefined({ attachments, signal, onEvent, outputSchema }));
    this.latestTurn = turn;
    let stoppedAt: Budget["exceeded"];
    budget.onExceeded = () => {
      stoppedAt ??= budget.exceeded;
      turn.cancel();
    };
    const result = await turn.result.finally(() => (budget.onExceeded = undefined));
    this.turns.push(result);
    budget.endTurn(result);
    const limit = stoppedAt ?? budget.exceeded;
    if (!limit || signal?.aborted) return result;
    Object.assign(this.verdict, { outcome: "limit", ...limit });
    const text = "The figures that passed the limit came only when the turn had ended.";
    if (!stoppedAt) await this.#options.onEvent?.({ type: "notice", level: "warning", text });
    return result;
  }

  /** Puts the output and the check's result into the verdict, and says what is wrong. */
  async #judge(turn: TurnResult, isLast: boolean): Promise<Problem[]> {
    const { validator, check } = this.#options;
    const judged = await check?.judge({ isLast });
    this.verdict.check = judged?.check;
    const problems = judged?.problem ? [judged.problem] : [];
    const output = validator && (await readOutput(turn, validator));
    if (output && "value" in output) this.verdict.output = output.value;
    else if (output) {
      const summary = `The answer does not fit the schema: ${output.problem}.`;
      problems.push({
        outcome: "invalid-output",
        summary,
        prompt: `${summary} Correct it, and answer again.`,
      });
    }
    return problems;
  }
}
