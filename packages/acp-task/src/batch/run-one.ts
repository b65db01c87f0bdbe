// Runs one planned task as a kept task, on a batch's machine or on a worker.
import { RollcallError } from "@rollcall/acp-client";
import { asFailure } from "@rollcall/acp-client/internal";
import type { Setup } from "@rollcall/acp-host/setup";
import { omit, textAt, withoutUndefined } from "@rollcall/helpers";
import { combineTurns } from "../run/result.js";
import { launch } from "../run/start.js";
import type { TaskOptions } from "../spec.js";
import { storeEnding } from "../store/ending.js";
import { TaskFolder } from "../store/folder.js";
import { readResult } from "../store/follow.js";
import { OpenTask } from "../store/open-task.js";
import { toStoredSpec } from "../store/stored-spec.js";
import { openTasks } from "../store/tasks.js";
import type { TaskEvent } from "../types.js";
import type { Pace } from "./pace.js";
import { withoutResult, withResult } from "./record.js";
import type { BatchEntry, BatchTask, PlannedTask } from "./types.js";

export interface RunOneOptions extends Pick<TaskOptions, "signal" | "onEvent" | "optionNames"> {
  setup: Setup;
  /** It is told of each rate limit, and of how the task ended. The caller asks it before the start. */
  pace?: Pace;
  /** Gives the folder and the commit for a task that has a `repo`. If it rejects, the task has failed. */
  locate?(this: void): Promise<{ cwd: string; ref: string }>;
}

/**
 * Starts the task under its id, or resumes it if it has begun in this state folder. A failure is in what it gives,
 * and is stored too. A state other than `ended` or `postponed` means that the result could not be stored.
 */
export async function runPlannedTask(task: PlannedTask, options: RunOneOptions): Promise<BatchTask> {
  const { setup, pace, locate, signal, optionNames } = options;
  const folder = new TaskFolder(setup.stateDir, task.id);
  function onEvent(event: TaskEvent): unknown {
    if (event.type === "retry-planned") pace?.note(event.error);
    return options.onEvent?.(event);
  }
  const given: TaskOptions = { ...task.spec, signal, optionNames, onEvent };

  async function start() {
    if (await hasBegun(folder))
      return openTasks(setup).resume(
        task.id,
        omit(given, ["prompt", "cwd", "worktree", "ref", "attachments"]),
      );
    const located = { ...given, ...(await locate?.()) };
    return launch(await OpenTask.create(setup, located, toStoredSpec(located, setup), task.id), located);
  }

  let failure: RollcallError | undefined;
  try {
    await (await start()).result;
  } catch (error) {
    const cause = asFailure(error);
    failure = new RollcallError(cause.code, setup.masker?.mask(cause.message) ?? cause.message, cause);
    if (!signal?.aborted) await storeRefusal(setup, task, given, failure);
  }
  const stored = await lookAtTask(setup.stateDir, task);
  const state =
    failure && !signal?.aborted && stored.state !== "ended" ? { ...stored, error: failure.toJSON() } : stored;
  if (state.error || state.attempts > 0) pace?.note(state.error);
  return state;
}

/** A task that is refused leaves nothing, but a batch must be able to say why. It does nothing for one that is stored. */
export async function storeRefusal(
  setup: Setup,
  { id, engine }: BatchEntry,
  options: TaskOptions,
  error: RollcallError,
): Promise<void> {
  if (new TaskFolder(setup.stateDir, id).has("task.json")) return;
  try {
    const open = await OpenTask.create(setup, options, toStoredSpec(options, setup), id);
    open.record.engine = engine;
    const result = {
      ...combineTurns([]),
      id,
      engine,
      attempts: 0,
      durationMs: 0,
      outcome: "error",
      error: error.toJSON(),
    };
    await storeEnding(open, { result, workspace: undefined, onEvent: undefined }).finally(() => open.close());
  } catch {
    // The caller has the error, and the task stays pending.
  }
}

/** A task whose agent never got a prompt has no work to lose, so it is removed, and starts afresh. */
async function hasBegun(folder: TaskFolder): Promise<boolean> {
  if (!folder.has("task.json")) return false;
  const lock = await folder.lock();
  try {
    if (folder.read().totals.attempts > 0) return true;
    await folder.remove();
    return false;
  } finally {
    await lock.release();
  }
}

/** How a batch's task stands in a state folder. */
export async function lookAtTask(stateDir: string, entry: BatchEntry): Promise<BatchTask> {
  const folder = new TaskFolder(stateDir, entry.id);
  try {
    let record = folder.read();
    const hasEnded = () => record.ended !== undefined && !record.ended.owesBranch;
    const isRunning = !hasEnded() && (await folder.isRunning());
    // It may have ended just before its lock was looked at.
    if (!hasEnded()) record = folder.read();
    const task = hasEnded()
      ? withResult(entry, readResult(folder))
      : { ...withoutResult(entry), ...record.totals, state: isRunning ? "running" : "interrupted" };
    return withoutUndefined({ ...task, repository: record.repository });
  } catch (error) {
    if (textAt(error, "code") === "task-not-found") return withoutResult(entry);
    return { ...withoutResult(entry), state: "unreadable", error: asFailure(error).toJSON() };
  }
}

/** The file for `applyChanges` and `commitChanges`, if the task has one. */
export function changesFileOf(stateDir: string, id: string): string | undefined {
  const folder = new TaskFolder(stateDir, id);
  return folder.has("changes") ? folder.file("changes") : undefined;
}
