// Runs one planned task as a kept task, on a batch's machine or on a worker.
import type { Setup } from "@rollcall/acp-host/setup";
import { omit, textAt, withoutUndefined } from "@rollcall/helpers";
import { emptyResult, toTaskError } from "../run/result.js";
import { launch } from "../run/start.js";
import type { TaskOptions } from "../spec.js";
import { storeEnding } from "../store/ending.js";
import { TaskFolder } from "../store/folder.js";
import { OpenTask } from "../store/open-task.js";
import { openTasks } from "../store/tasks.js";
import type { TaskError, TaskEvent } from "../types.js";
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
    const forResume = omit(given, ["prompt", "cwd", "worktree", "ref", "attachments"]);
    if (await hasBegun(folder)) return openTasks(setup).resume(task.id, forResume);
    const located = { ...given, ...(await locate?.()) };
    return launch(await OpenTask.create(setup, located, task.id), located);
  }

  let failure: TaskError | undefined;
  try {
    await (await start()).result;
  } catch (error) {
    failure = toTaskError(error);
    failure.message = setup.masker?.mask(failure.message) ?? failure.message;
    if (!signal?.aborted) await storeRefusal(setup, task, given, failure);
  }
  const state = await lookAtTask(setup.stateDir, task);
  if (failure && !signal?.aborted && state.state !== "ended") state.error = failure;
  if (state.error || state.attempts > 0) pace?.note(state.error);
  return state;
}

/** A task that is refused leaves nothing, but a batch must be able to say why. It does nothing for one that is stored. */
export async function storeRefusal(
  setup: Setup,
  { id, engine }: BatchEntry,
  options: TaskOptions,
  error: TaskError,
): Promise<void> {
  if (new TaskFolder(setup.stateDir, id).has("task.json")) return;
  try {
    const open = await OpenTask.create(setup, options, id);
    open.record.engine = engine;
    const result = { ...emptyResult(), id, engine, outcome: "error", error };
    await storeEnding(open, result).finally(() => open.close());
  } catch {
    // The caller has the error, and the task stays pending.
  }
}

/** A task whose agent never got a prompt has no work to lose, so it is removed, and starts afresh. */
async function hasBegun(folder: TaskFolder): Promise<boolean> {
  if (!folder.has("task.json")) return false;
  return folder.whileLocked(async () => {
    if (folder.read().totals.attempts > 0) return true;
    await folder.remove();
    return false;
  });
}

/** How a batch's task stands in a state folder. */
export async function lookAtTask(stateDir: string, entry: BatchEntry): Promise<BatchTask> {
  const folder = new TaskFolder(stateDir, entry.id);
  try {
    const { record, state } = await folder.look();
    const task =
      state === "ended"
        ? withResult(entry, folder.readResult())
        : { ...withoutResult(entry), ...record.totals, state };
    return withoutUndefined({ ...task, repository: record.repository });
  } catch (error) {
    if (textAt(error, "code") === "task-not-found") return withoutResult(entry);
    return { ...withoutResult(entry), state: "unreadable", error: toTaskError(error) };
  }
}
