import { RollcallError, sumCosts, sumUsage, TurnError } from "@rollcall/acp-client";
import { asFailure } from "@rollcall/acp-client/internal";
import { secretsOfPlan } from "@rollcall/acp-host/spec/internal";
import { OpenConversation } from "@rollcall/acp-runtime/internal";
import { childEnvironment } from "@rollcall/acp-transport";
import { Masker, omit, withoutUndefined } from "@rollcall/helpers";
import { type CheckState, TaskCheck } from "../check/task-check.js";
import { nameIn, type TaskOptions } from "../spec.js";
import { enterCheckout } from "../store/checkouts.js";
import { storeEnding } from "../store/ending.js";
import type { OpenTask } from "../store/open-task.js";
import type { Totals } from "../store/record.js";
import type { TaskEvent, TaskResult } from "../types.js";
import { applyChanges } from "../workspace/apply.js";
import type { Workspace } from "../workspace/workspace.js";
import { notify, type Progress, runAttempts } from "./attempts.js";
import type { Hold, Place } from "./place.js";
import type { Prepared } from "./prepare.js";
import { combineTurns } from "./result.js";

/** Every credential that the task's agent is given. */
export function secretsOf(
  { context: { engine, engineOptions = {} } }: Place,
  { mcpServers }: TaskOptions,
): string[] {
  const given = engine ? secretsOfPlan({ engine, engineOptions, sessionOptions: { mcpServers } }) : [];
  return [...given, ...childEnvironment().secrets];
}

/** One run of a task, from its first or its resumed prompt to its stored result. */
export class Run<Output> {
  readonly #task: TaskOptions<Output> & { onTurnEvent: TaskOptions["onEvent"] };
  readonly #open: OpenTask;
  readonly #place: Place;
  readonly #prepared: Prepared<Output>;
  readonly #hold: Hold;
  readonly #check: TaskCheck | undefined;
  readonly #lastCheck: TaskCheck | undefined;
  readonly #progress: Progress<Output> = { turns: [], attempts: 0, retries: 0, verdict: {} };
  /** Of the runs before this one. */
  readonly #earlier: Totals;
  readonly #startedAt: number;
  #hasWarnedOfOthers = false;
  #savedState: string | undefined;
  #saving: Promise<void> = Promise.resolve();

  constructor(
    given: TaskOptions<Output>,
    open: OpenTask,
    place: Place,
    prepared: Prepared<Output>,
    hold: Hold,
    startedAt: number,
  ) {
    const { folder, record, setup } = open;
    this.#task = { ...given, signal: hold.signal, onEvent: this.#tell, onTurnEvent: given.onEvent };
    this.#open = open;
    this.#place = place;
    this.#prepared = prepared;
    this.#hold = hold;
    this.#earlier = record.totals;
    this.#startedAt = startedAt;
    const state =
      record.start === undefined
        ? undefined
        : ((folder.readJson("check.json") ?? undefined) as CheckState | undefined);
    const context = {
      ...place.context,
      stateDir: setup.stateDir,
      checkFolder: folder.file("check"),
      names: given.optionNames,
    };
    this.#check =
      given.until === undefined ? undefined : new TaskCheck(given.until, this.#task, context, state);
    const last = prepared.contest?.check;
    if (last !== undefined)
      this.#lastCheck = new TaskCheck(last, this.#task, { ...context, checkFolder: undefined });
  }

  /** A failure is the result's `error`. */
  async toEnd(): Promise<TaskResult<Output>> {
    const { signal } = this.#hold;
    const { turns, verdict } = this.#progress;
    let failure = await this.#attempt().then(
      () => undefined,
      (error: unknown) => {
        if (error instanceof TurnError && turns.length < this.#progress.attempts + this.#progress.retries)
          turns.push(error.partial);
        return asFailure(error);
      },
    );
    if (signal.aborted && (failure || this.#progress.verdict.outcome !== "completed")) {
      const isTimeout = signal.reason instanceof RollcallError && signal.reason.code === "timeout";
      failure = isTimeout ? signal.reason : undefined;
      this.#progress.verdict = { ...verdict, ...this.#progress.verdict, outcome: "cancelled" };
    }
    return this.#finish(failure && new RollcallError(failure.code, failure.message, failure));
  }

  async #attempt(): Promise<void> {
    const { signal } = this.#hold;
    const { validator, notices, workspace, budget } = this.#prepared;
    const { checkFirst } = this.#task;
    let { prompt } = this.#task;
    for (const notice of [...this.#open.notices, ...notices]) await notify(this.#task, notice);
    if (signal.aborted) return;
    if (this.#check && checkFirst && this.#earlier.attempts === 0) {
      const first = await this.#check.runFirst({ guarded: (await workspace) !== undefined });
      this.#progress.verdict = { check: first.check, ...(first.check.passed && { outcome: "completed" }) };
      if (first.check.passed) return;
      prompt += `\n\n${first.prompt}`;
    }
    // A new copy gets the earlier runs' changes before an agent sees it. Otherwise both get ready at once.
    const beginning = this.#begin();
    if (this.#earlier.attempts > 0) await beginning;
    for (const step of await Promise.allSettled([this.#hold.start(validator?.jsonSchema), beginning]))
      if (step.status === "rejected") throw step.reason;
    await runAttempts(
      this.#hold,
      { ...this.#task, prompt },
      { budget, validator, check: this.#check },
      this.#progress,
    );
    if ((await this.#hold.settled()) > 0 && (await workspace)) {
      const text =
        "The conversation got another prompt during this task, so the changes may include its work.";
      await notify(this.#task, { level: "warning", text });
    }
  }

  async #begin(): Promise<void> {
    const { folder, record, isKept, setup } = this.#open;
    const workspace = await this.#prepared.workspace;
    // The work of a conversation's earlier prompts is not the task's.
    const start =
      record.start ?? (record.conversation ? await workspace?.snapshot({ fresh: true }) : workspace?.first);
    await this.#check?.begin(workspace, start);
    await this.#lastCheck?.begin(workspace, start);
    if (!workspace) return;
    if (record.start === undefined && workspace.original && folder.has("changes"))
      await applyChanges(folder.file("changes"), { cwd: workspace.root });
    Object.assign(record, { start, repository: workspace.original ?? workspace.root, base: workspace.base });
    // A copy has no work to lose before the first attempt, which saves this too.
    if (workspace.original) return;
    await this.#saveProgress();
    if (isKept) await this.#warnOfOthers(await enterCheckout(setup.stateDir, folder.id, workspace.root));
  }

  /** Logs and stores what the task itself does. The agent's events are in the log already. */
  readonly #tell = (event: TaskEvent): unknown => {
    this.#hold.record(omit(event, ["raw"]) as TaskEvent);
    // Only an attempt must be on the disk before the task goes on.
    if (event.type === "check-ended") void this.#saveProgress();
    const saving = event.type === "attempt-started" ? this.#saveProgress() : undefined;
    // A message that steered the task may have become a turn of its own, which the check must see too.
    const waiting = event.type === "check-started" ? this.#hold.settled() : undefined;
    return Promise.all([saving, waiting, this.#task.onTurnEvent?.(event)]);
  };

  /** A task in the user's folder goes on although its progress cannot be stored. The ending reports that. */
  #saveProgress(): Promise<void> {
    const save = async () => {
      const state = JSON.stringify(this.#check?.state);
      if (state !== this.#savedState) await this.#open.folder.writeJson("check.json", this.#check?.state);
      this.#savedState = state;
      await this.#open.save({ totals: this.#totals() });
    };
    this.#saving = this.#saving.then(save).catch(() => {});
    return this.#saving;
  }

  /** The figures of a turn that has not ended are unknown, which marks the sums as partial. */
  #totals(): Totals {
    const { turns, attempts, retries, waitedMs = 0 } = this.#progress;
    const parts = [
      ...(this.#earlier.attempts > 0 ? [this.#earlier] : []),
      ...turns,
      ...(turns.length < attempts + retries ? [{} as Totals] : []),
    ];
    return {
      attempts: this.#earlier.attempts + attempts,
      durationMs: this.#earlier.durationMs + Math.round(performance.now() - this.#startedAt - waitedMs),
      usage: sumUsage(parts.map(({ usage }) => usage)),
      cost: sumCosts(parts.map(({ cost }) => cost)),
    };
  }

  async #warnOfOthers(ids: readonly string[]): Promise<void> {
    if (ids.length === 0 || this.#hasWarnedOfOthers) return;
    this.#hasWarnedOfOthers = true;
    const text = `Another task is working in this folder, so each one's changes and check include the other's work. Give each its own copy with ${nameIn(this.#task, "worktree")}.`;
    await notify(this.#task, { level: "warning", text });
  }

  /** Runs a comparison's check, and gives the workspace as it was before that. */
  async #judgeLast(check: TaskCheck, workspace: Workspace): Promise<Workspace> {
    const { verdict, turns } = this.#progress;
    const left = await workspace.snapshot();
    this.#prepared.contest?.onStage("checking");
    const { check: judged, problem } = await check.judge({ isLast: true });
    verdict.check = judged;
    if (this.#hold.signal.aborted) verdict.outcome = "cancelled";
    else if (problem && (judged.altered || (verdict.outcome ?? turns.at(-1)?.outcome) === "completed"))
      Object.assign(verdict, {
        outcome: problem.outcome,
        hint: `${problem.summary} ${problem.advice ?? ""}`.trim(),
      });
    return { ...workspace, snapshot: async () => left };
  }

  async #finish(given: RollcallError | undefined): Promise<TaskResult<Output>> {
    let failure = given;
    const { folder, record, isKept } = this.#open;
    const { conversation, context } = this.#place;
    const { turns, verdict } = this.#progress;
    const quietly = (event: TaskEvent) =>
      Promise.resolve()
        .then(() => this.#task.onEvent?.(event))
        .catch(() => {});
    const delegated = await this.#prepared.endDelegated?.();
    await this.#check?.close();
    // What the agent left running must not write after the last snapshot.
    if (!record.conversation && conversation instanceof OpenConversation)
      await conversation.release().catch(() => {});
    if (folder.has("overlap")) await this.#warnOfOthers(["another"]).catch(() => {});
    let workspace = await this.#prepared.workspace.catch(() => undefined);
    try {
      if (this.#lastCheck && workspace && !failure && !this.#hold.signal.aborted)
        workspace = await this.#judgeLast(this.#lastCheck, workspace);
    } catch (error) {
      failure = asFailure(error);
    }
    await this.#lastCheck?.close();
    await this.#saving;
    const wantsChanges = isKept || this.#task.changes || record.patch || record.spec.branch !== undefined;
    const totals = this.#totals();
    const result: TaskResult<Output> = withoutUndefined({
      ...(combineTurns(turns) as TaskResult<Output>),
      id: isKept ? folder.id : undefined,
      engine: context.engine?.id,
      model: turns.at(-1)?.model ?? this.#place.model() ?? context.engineOptions?.endpoint?.model,
      ...totals,
      ...verdict,
      base: workspace?.base,
      delegated,
      ...(failure && { outcome: "error", error: failure.toJSON() }),
    });
    // An agent that never started must not replace an older patch with an empty one.
    if (failure && totals.attempts === 0) record.start = undefined;
    else if (totals.attempts === 0)
      record.start ??= record.conversation ? await workspace?.snapshot() : workspace?.first;
    const secrets = secretsOf(this.#place, this.#task);
    const maskers = { guessing: new Masker(secrets, { keyShapes: true }), sure: new Masker(secrets) };
    return storeEnding(this.#open, {
      result,
      workspace: wantsChanges ? workspace : undefined,
      maskers,
      onEvent: quietly,
    });
  }
}
