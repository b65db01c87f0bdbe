import { setTimeout as sleep } from "node:timers/promises";
import {
  type AgentEvent,
  type Notice,
  RollcallError,
  type Session,
  TurnError,
  type TurnResult,
} from "@rollcall/acp-client";
import { withoutUndefined } from "@rollcall/helpers";
import type { Problem, TaskCheck } from "../check/task-check.js";
import { describeOutput, readOutput } from "../output/answer.js";
import type { Validator } from "../output/schema.js";
import type { Task, TaskResult } from "../types.js";
import type { Budget } from "./limits.js";

type Promptable = Pick<Session, "prompt">;

/** `onEvent` gets the task's own events, and `onTurnEvent` the agent's. */
type Watched<Output = unknown> = Task<Output> & { onTurnEvent: Task["onEvent"] };

/** What has happened so far. It is kept outside the loop, so that a failure can report it too. */
export interface Progress<Output> {
  turns: TurnResult[];
  attempts: number;
  retries: number;
  /** The time spent waiting for retries. */
  waitedMs?: number;
  /** What the task makes of its last turn. */
  verdict: Partial<TaskResult<Output>>;
}

export interface Judges<Output> {
  budget: Budget;
  validator?: Validator<Output>;
  check?: TaskCheck;
}

/** After any other outcome there is nothing to check, and asking again would not help. */
const worthChecking = new Set(["completed", "denied", "empty", "unknown"]);

/** Prompts until the output fits and the check passes, or until the attempts run out. */
export async function runAttempts<Output>(
  session: Promptable,
  task: Watched<Output>,
  judges: Judges<Output>,
  progress: Progress<Output>,
): Promise<void> {
  const { attempts = 3, signal } = task;
  const { validator, budget } = judges;
  let request = task.prompt;
  let reason: string | undefined;

  for (let attempt = 1; attempt <= attempts; attempt++) {
    progress.attempts++;
    await task.onEvent?.({ type: "attempt-started", attempt, attempts, reason });
    progress.verdict = { check: progress.verdict.check };
    const prompt = validator ? `${request}\n\n${describeOutput(validator)}` : request;
    const attachments = attempt === 1 ? task.attachments : undefined;
    const turn = await runWithRetries(session, prompt, { ...task, attachments }, judges, progress);
    progress.turns.push(turn.result);
    if (turn.limit) progress.verdict = { ...progress.verdict, outcome: "limit", ...turn.limit };
    if (turn.limit || !worthChecking.has(turn.result.outcome)) break;

    const problems = await judge(turn.result, judges, progress.verdict, attempt === attempts);
    if (signal?.aborted) progress.verdict.outcome = "cancelled";
    if (signal?.aborted || !problems[0]) break;
    reason = problems.map(({ summary }) => summary).join(" ");
    const hint = [reason, ...problems.flatMap(({ advice }) => advice ?? [])].join(" ");
    Object.assign(progress.verdict, { outcome: problems[0].outcome, hint });
    request = problems.flatMap(({ prompt }) => prompt ?? []).join("\n\n");
    if (request === "") break;
  }
  if (progress.verdict.outcome === "limit" || signal?.aborted) return;
  for (const notice of budget.noticesOfMissingFigures()) await notify(task, notice);
}

export function notify({ onEvent }: Pick<Task, "onEvent">, notice: Notice): unknown {
  return onEvent?.({ type: "notice", ...notice });
}

/** A provider that asks for a longer wait than this is not waited for. */
const longestWaitMs = 15 * 60_000;

async function runWithRetries<Output>(
  session: Promptable,
  prompt: string,
  task: Watched,
  judges: Judges<Output>,
  progress: Progress<Output>,
): ReturnType<typeof runTurn> {
  const { retries = 0, signal } = task;
  for (let request = prompt; ; ) {
    try {
      return await runTurn(session, request, task, judges);
    } catch (error) {
      if (!(error instanceof TurnError)) throw error;
      const backOffMs = Math.min(60_000, 2000 * 2 ** progress.retries) * (0.5 + Math.random() / 2);
      const waitMs = Math.round(error.retryAfterMs ?? backOffMs);
      if (!error.retryable || progress.retries >= retries || waitMs > longestWaitMs) throw error;
      judges.budget.endTurn(error.partial);
      if (judges.budget.exceeded) return { result: error.partial, limit: judges.budget.exceeded };
      progress.turns.push(error.partial);
      const failure = new RollcallError(error.code, error.message, error).toJSON();
      await task.onEvent?.({
        type: "retry-planned",
        retry: ++progress.retries,
        retries,
        waitMs,
        error: failure,
      });
      const waitStart = performance.now();
      // The next turn sees the signal, and ends as cancelled.
      await sleep(waitMs, undefined, { signal }).catch(() => {});
      progress.waitedMs = (progress.waitedMs ?? 0) + performance.now() - waitStart;
      // An agent may not have kept the prompt of a turn that failed.
      request = `A temporary failure cut your last turn short. Go on from where it stopped.\n\n${prompt}`;
    }
  }
}

async function runTurn<Output>(
  session: Promptable,
  prompt: string,
  task: Watched,
  { budget, validator }: Judges<Output>,
) {
  let limit: Budget["exceeded"];
  function onEvent(event: AgentEvent): unknown {
    budget.add(event);
    if (event.type === "tool" || event.type === "usage") budget.check();
    return task.onTurnEvent?.(event);
  }
  const { attachments, signal } = task;
  const turn = session.prompt(
    prompt,
    withoutUndefined({ attachments, signal, onEvent, outputSchema: validator?.jsonSchema }),
  );
  budget.onExceeded = () => {
    limit ??= budget.exceeded;
    turn.cancel();
  };
  const result = await turn.result.finally(() => (budget.onExceeded = undefined));
  budget.endTurn(result);
  if (signal?.aborted) return { result };
  if (!limit && budget.exceeded) {
    await notify(task, {
      level: "warning",
      text: "The figures that passed the limit came only when the turn had ended.",
    });
  }
  return { result, limit: limit ?? budget.exceeded };
}

/** Puts the output and the check's result into the verdict, and says what is wrong. */
async function judge<Output>(
  turn: TurnResult,
  { validator, check }: Judges<Output>,
  verdict: Progress<Output>["verdict"],
  isLast: boolean,
): Promise<Problem[]> {
  const problems: Problem[] = [];
  if (check) {
    const judged = await check.judge({ isLast });
    verdict.check = judged.check;
    if (judged.problem) problems.push(judged.problem);
  }
  const output = validator && (await readOutput(turn, validator));
  if (output && "value" in output) verdict.output = output.value;
  else if (output) {
    const summary = `The answer does not fit the schema: ${output.problem}.`;
    problems.push({ outcome: "invalid-output", summary, prompt: `${summary} Correct it, and answer again.` });
  }
  return problems;
}
