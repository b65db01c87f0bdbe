import { RollcallError, sumCosts, sumUsage } from "@rollcall/acp-client";
import { secretsOfPlan } from "@rollcall/acp-host/spec/internal";
import { OpenConversation } from "@rollcall/acp-runtime/internal";
import { childEnvironment } from "@rollcall/acp-transport";
import { omit, withoutUndefined } from "@rollcall/helpers";
import { type CheckState, TaskCheck } from "../check/task-check.js";
import { nameIn, type TaskOptions } from "../spec.js";
import { enterCheckout } from "../store/checkouts.js";
import { storeEnding } from "../store/ending.js";
import { readJson, writeJson } from "../store/folder.js";
import type { OpenTask } from "../store/open-task.js";
import type { Totals } from "../store/record.js";
import type { TaskError, TaskEvent, TaskResult } from "../types.js";
import { applyChanges } from "../workspace/apply.js";
import type { Workspace } from "../workspace/workspace.js";
import { Attempts } from "./attempts.js";
import type { Hold, Place } from "./place.js";
import type { Prepared } from "./prepare.js";
import { combineTurns, toTaskError } from "./result.js";

/** Every credential that the task's agent is given. */
export function secretsOf(
  { context: { engine, engineOptions = {} } }: Place,
  { mcpServers }: TaskOptions,
): string[] {
  const given = engine ? secretsOfPlan({ engine, engineOptions, sessionOptions: { mcpServers } }) : [];
  return [...given, ...childEnvironment().secrets];
}

/** The error of a task that ran out of time, if that is why the signal fired. */
export function timeoutOf({ reason }: AbortSignal): RollcallError | undefined {
  return reason instanceof RollcallError && reason.code === "timeout" ? reason : undefined;
}

/** One run of a task, from its first or its resumed prompt to its stored result. */
export class Run<Output> {
  readonly attempts: Attempts<Output>;
  readonly #task: TaskOptions<Output>;
  readonly #open: OpenTask;
  readonly #place: Place;
  readonly #prepared: Prepared<Output>;
  readonly #hold: Hold;
  readonly #check: TaskCheck | undefined;
  /** A comparison's check, which runs once, after the attempts. */
  readonly #lastCheck: TaskCheck | undefined;
  /** What the runs before this one used. */
  readonly #earlier: Totals;
  #hasWarnedOfOthers = false;
  #savedState: string | undefined;
  #saving: Promise<void> = Promise.resolve();

  constructor(
    task: TaskOptions<Output>,
    open: OpenTask,
    place: Place,
    prepared: Prepared<Output>,
    hold: Hold,
  ) {
    const { folder, record, setup } = open;
    this.#task = task;
    this.#open = open;
    this.#place = place;
    this.#prepared = prepared;
    this.#hold = hold;
    this.#earlier = record.totals;
    const settings = { ...task, signal: hold.signal, onEvent: this.#tell };
    const context = { ...place.context, stateDir: setup.stateDir, names: task.optionNames };
    const { budget, validator, contest } = prepared;
    if (task.until !== undefined) {
      const saved = record.start === undefined ? undefined : readJson(folder.file("check.json"));
      const checkFolder = folder.file("check");
      this.#check = new TaskCheck(
        task.until,
        settings,
        { ...context, checkFolder },
        (saved ?? {}) as CheckState,
      );
    }
    if (contest?.check !== undefined) this.#lastCheck = new TaskCheck(contest.check, settings, context);
    const judges = { budget, validator, check: this.#check };
    this.attempts = new Attempts({ ...settings, ...judges, session: hold, onAgentEvent: task.onEvent });
  }

  /** A failure is the result's `error`. */
  async toEnd(): Promise<TaskResult<Output>> {
    const { signal } = this.#hold;
    let error = await this.#attempt().then(() => undefined, toTaskError);
    if (signal.aborted && (error || this.attempts.verdict.outcome !== "completed")) {
      error = timeoutOf(signal)?.toJSON();
      this.attempts.verdict.outcome = "cancelled";
    }
    return this.#finish(error);
  }

  async #attempt(): Promise<void> {
    const { signal } = this.#hold;
    const { validator, notices, workspace } = this.#prepared;
    let { prompt } = this.#task;
    for (const notice of [...this.#open.notices, ...notices]) await this.#tell({ type: "notice", ...notice });
    if (signal.aborted) return;
    if (this.#check && this.#task.checkFirst && this.#earlier.attempts === 0) {
      const first = await this.#check.runFirst({ guarded: (await workspace) !== undefined });
      this.attempts.verdict = { check: first.check, ...(first.check.passed && { outcome: "completed" }) };
      if (first.check.passed) return;
      prompt += `\n\n${first.prompt}`;
    }
    // A new copy gets the earlier runs' changes before an agent sees it. Otherwise both get ready at once.
    const beginning = this.#begin();
    if (this.#earlier.attempts > 0) await beginning;
    for (const step of await Promise.allSettled([this.#hold.start(validator?.jsonSchema), beginning]))
      if (step.status === "rejected") throw step.reason;
    await this.attempts.run(prompt);
    if ((await this.#hold.settled()) > 0 && (await workspace)) {
      const text =
        "The conversation got another prompt during this task, so the changes may include its work.";
      await this.#tell({ type: "notice", level: "warning", text });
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
    // A copy has no work to lose yet, so its record can wait for the first attempt, which saves it.
    if (workspace.original) return;
    await this.#saveProgress();
    if (isKept && (await enterCheckout(setup.stateDir, folder.id, workspace.root)))
      await this.#warnOfOthers();
  }

  /** Logs and stores what the task itself does. The agent's events are in the log already. */
  readonly #tell = async (event: TaskEvent): Promise<unknown> => {
    this.#hold.record(omit(event, ["raw"]) as TaskEvent);
    // Only an attempt must be on the disk before the task goes on.
    if (event.type === "check-ended") void this.#saveProgress();
    const saving = event.type === "attempt-started" ? this.#saveProgress() : undefined;
    // A message that steered the task may have become a turn of its own, which the check must see too.
    const waiting = event.type === "check-started" ? this.#hold.settled() : undefined;
    return Promise.all([saving, waiting, this.#task.onEvent?.(event)]);
  };

  /** A task in the user's folder goes on although its progress cannot be stored. The ending reports that. */
  #saveProgress(): Promise<void> {
    const save = async () => {
      const state = JSON.stringify(this.#check?.state);
      if (state !== this.#savedState)
        await writeJson(this.#open.folder.file("check.json"), this.#check?.state);
      this.#savedState = state;
      await this.#open.save({ totals: this.#totals() });
    };
    this.#saving = this.#saving.then(save).catch(() => {});
    return this.#saving;
  }

  /** The figures of a turn that has not ended are unknown, which marks the sums as partial. */
  #totals(): Totals {
    const { turns, count, retries, waitedMs } = this.attempts;
    const parts = [
      ...(this.#earlier.attempts > 0 ? [this.#earlier] : []),
      ...turns,
      ...(turns.length < count + retries ? [{} as Totals] : []),
    ];
    return {
      attempts: this.#earlier.attempts + count,
      durationMs: this.#earlier.durationMs + Math.round(performance.now() - this.#open.openedAt - waitedMs),
      usage: sumUsage(parts.map(({ usage }) => usage)),
      cost: sumCosts(parts.map(({ cost }) => cost)),
    };
  }

  async #warnOfOthers(): Promise<void> {
    if (this.#hasWarnedOfOthers) return;
    this.#hasWarnedOfOthers = true;
    const text = `Another task is working in this folder, so each one's changes and check include the other's work. Give each its own copy with ${nameIn(this.#task, "worktree")}.`;
    await this.#tell({ type: "notice", level: "warning", text });
  }

  /** Runs a comparison's check, and gives the workspace as it was before that. */
  async #judgeLast(check: TaskCheck, workspace: Workspace): Promise<Workspace> {
    const { verdict, turns } = this.attempts;
    const left = await workspace.snapshot();
    this.#prepared.contest?.onStage("checking");
    const { check: judged, problem } = await check.judge({ isLast: true });
    verdict.check = judged;
    const isCompleted = (verdict.outcome ?? turns.at(-1)?.outcome) === "completed";
    if (this.#hold.signal.aborted) verdict.outcome = "cancelled";
    else if (problem && (judged.altered || isCompleted)) {
      verdict.outcome = problem.outcome;
      verdict.hint = `${problem.summary} ${problem.advice ?? ""}`.trim();
    }
    return { ...workspace, snapshot: async () => left };
  }

  async #finish(error: TaskError | undefined): Promise<TaskResult<Output>> {
    const { folder, record, isKept } = this.#open;
    const { conversation, context } = this.#place;
    const { turns, verdict } = this.attempts;
    const delegated = await this.#prepared.endDelegated?.();
    await this.#check?.close();
    // What the agent left running must not write after the last snapshot.
    if (!record.conversation && conversation instanceof OpenConversation)
      await conversation.release().catch(() => {});
    if (folder.has("overlap")) await this.#warnOfOthers().catch(() => {});
    let workspace = await this.#prepared.workspace.catch(() => undefined);
    try {
      if (this.#lastCheck && workspace && !error && !this.#hold.signal.aborted)
        workspace = await this.#judgeLast(this.#lastCheck, workspace);
    } catch (thrown) {
      error = toTaskError(thrown);
    }
    await this.#lastCheck?.close();
    await this.#saving;
    const wantsChanges = isKept || this.#task.changes || record.patch || record.spec.branch !== undefined;
    const totals = this.#totals();
    const result: TaskResult<Output> = withoutUndefined({
      ...combineTurns(turns),
      id: isKept ? folder.id : undefined,
      engine: context.engine?.id,
      model: turns.at(-1)?.model ?? this.#place.model() ?? context.engineOptions?.endpoint?.model,
      ...totals,
      ...verdict,
      base: workspace?.base,
      delegated,
      ...(error && { outcome: "error", error }),
    });
    // A resume that never reached its agent must not take the earlier result's place.
    if (this.#open.hadEnded && this.attempts.count === 0 && (error || this.#hold.signal.aborted)) {
      await this.#open.abandon();
      return result;
    }
    // An agent that never started must not replace an older patch with an empty one.
    if (error && totals.attempts === 0) record.start = undefined;
    else if (totals.attempts === 0)
      record.start ??= record.conversation ? await workspace?.snapshot() : workspace?.first;
    return storeEnding(this.#open, result, {
      workspace: wantsChanges ? workspace : undefined,
      secrets: secretsOf(this.#place, this.#task),
      // A handler that fails must not keep the result from being stored.
      onEvent: (event) => this.#tell(event).catch(() => {}),
    });
  }
}
