import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type FailureReason, RollcallError, type Session, type TurnResult } from "@rollcall/acp-client";
import { writeFiles } from "../lab/lab.js";
import type { Reply, Step } from "../model/script.js";
import type { Trial } from "../trial/trial.js";
import { describeEnd, labFile, play, token } from "../trial/turns.js";
import { type Check, type Checks, ensure, Finding, knownLimit, quote, reasonOf, toolIfAny } from "./check.js";

interface Failure {
  name: string;
  reply: Reply;
  retryable: boolean;
  reason?: FailureReason;
  /** It comes once the turn has something to show, where there is a recipe. */
  afterTool?: boolean;
}

interface Attempt {
  failure: Failure;
  ending: RollcallError | TurnResult;
  /** The agent went on retrying, and was stopped with a bad request. */
  outlasted: boolean;
}

/** The message leaves the status out, as a real provider's does. */
const answer = (status: number): Reply => ({ status, message: "Scripted failure" });

const failures: readonly Failure[] = [
  ...[400, 403, 404].map((status) => ({ name: `HTTP ${status}`, reply: answer(status), retryable: false })),
  { name: "HTTP 429", reply: answer(429), retryable: true, reason: "rate-limit" },
  { name: "HTTP 500", reply: answer(500), retryable: true },
  { name: "HTTP 503", reply: answer(503), retryable: true, reason: "overloaded", afterTool: true },
  { name: "a cut stream", reply: { cut: "This is the first half of " }, retryable: true },
];

const providerError: Check = {
  about: "A provider that refuses the key fails the turn.",
  needs: "model",
  async run(trial) {
    const refusal = { name: "HTTP 401", reply: { status: 401 }, retryable: false };
    const attempt = await provoke(trial, await trial.session(), refusal);
    const [error] = errorsOf([attempt]);
    return `HTTP 401 failed the turn as ${error?.code}: ${quote(error?.message ?? "")}`;
  },
};

const providerFailures: Check = {
  about: "HTTP 400, 403, 404, 429, 500 and 503, and a stream cut in the middle, each fail the turn.",
  needs: "model",
  async run(trial) {
    const attempts = await provokeAll(trial);
    errorsOf(attempts);
    const names = (some: readonly Attempt[]) => some.map(({ failure }) => failure.name).join(", ");
    const outlasting = attempts.filter(({ outlasted }) => outlasted);
    const ended = attempts.filter(({ outlasted }) => !outlasted);
    const untold = ended.filter((attempt) => !tellsIfRetryable(attempt));
    return [
      ended.length > 0 && `The turn failed for ${names(ended)}.`,
      outlasting.length > 0 &&
        `It was still retrying ${names(outlasting)} after ${patienceMs(trial) / 1000} s, and failed when it then got HTTP 400.`,
      untold.length > 0 && `The error does not tell whether to retry for ${names(untold)}.`,
    ]
      .filter(Boolean)
      .join(" ");
  },
};

export const failureChecks: Checks = { providerError, providerFailures };

/** How long a failure is repeated. Some agents retry for many minutes, and cannot be told not to. */
function patienceMs(trial: Trial): number {
  return trial.timeoutMs / 10;
}

/** One after another in one session, except that a turn which is waiting to retry keeps that session to itself. */
async function provokeAll(trial: Trial): Promise<Attempt[]> {
  const files = trial.recipe?.fewerRetries;
  // Those settings get a folder of their own, so that no other check runs under them.
  const cwd = files ? join(trial.lab.workspace, token("failures")) : trial.lab.workspace;
  await writeFiles(cwd, files);
  const opened: Session[] = [];
  const attempts: Promise<Attempt>[] = [];
  let free = files ? undefined : await trial.session();
  for (const failure of failures) {
    const session = free ?? (await trial.newSession({ cwd }));
    if (!free) opened.push(session);
    const attempt = provoke(trial, session, failure);
    attempts.push(attempt);
    const over = attempt.catch(() => {}).then(() => session);
    const canMoveOn = failure.retryable && !knownLimit(trial, "one-turn-at-a-time");
    free = await (canMoveOn ? Promise.race([over, sleep(1000, undefined, { ref: false })]) : over);
  }
  await Promise.allSettled(attempts);
  await Promise.all(opened.map((session) => session.close()));
  return Promise.all(attempts);
}

async function provoke(trial: Trial, session: Session, failure: Failure): Promise<Attempt> {
  let firstAskedAt: number | undefined;
  let outlasted = false;
  const fail: Step = () => {
    firstAskedAt ??= performance.now();
    outlasted ||= failure.retryable && performance.now() - firstAskedAt > patienceMs(trial);
    return outlasted ? answer(400) : failure.reply;
  };
  const tool = failure.afterTool && toolIfAny(trial, ({ read }) => read(labFile(session.cwd, "text\n").path));
  const ending = await play(trial, session, tool ? [{ tool }, fail] : [fail]).then(
    ({ result }) => result,
    (error: unknown) => {
      // A turn that we gave up on, or an agent that died, has reported no failure.
      if (error instanceof RollcallError && !["timeout", "closed", "exited"].includes(error.code))
        return error;
      throw new Finding("failed", `The provider answered with ${failure.name}. ${reasonOf(error)}`);
    },
  );
  ensure(firstAskedAt !== undefined, `The prompt for ${failure.name} never reached the model.`);
  return { failure, ending, outlasted };
}

/** A turn that completes is broken. One that just ends empty is no false success, and no report either. */
function errorsOf(attempts: readonly Attempt[]): RollcallError[] {
  const hidden = attempts.flatMap(({ failure, ending }) =>
    ending instanceof RollcallError ? [] : { failure, ending },
  );
  const worst = hidden.find(({ ending }) => ending.outcome === "completed") ?? hidden[0];
  if (worst) {
    const evidence = `The provider answered with ${worst.failure.name}. ${describeEnd(worst.ending)}`;
    throw new Finding(worst.ending.outcome === "completed" ? "failed" : "absent", evidence);
  }
  return attempts.flatMap(({ ending }) => (ending instanceof RollcallError ? ending : []));
}

/** An error may leave it open, but must not be wrong. */
function tellsIfRetryable({ failure, ending }: Attempt): boolean {
  const { retryable, reason }: Partial<RollcallError> = ending instanceof RollcallError ? ending : {};
  ensure(retryable !== !failure.retryable, `The error for ${failure.name} has \`retryable: ${retryable}\`.`);
  const isWrong = reason && failure.reason && reason !== failure.reason;
  ensure(!isWrong, `The error for ${failure.name} has \`reason: "${reason}"\`.`);
  return retryable !== undefined;
}
