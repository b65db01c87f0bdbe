// Runs a batch's tasks on this machine, so many at a time, and each at its engine's pace.
import { setMaxListeners } from "node:events";
import pLimit from "p-limit";
import pMap from "p-map";
import { nameIn } from "../spec.js";
import type { Fetcher } from "./fetch.js";
import { isRateLimit, Pace } from "./pace.js";
import { groupBy, hash } from "./plan.js";
import { isStorageFailure, withoutResult } from "./record.js";
import { lookAtTask, type RunOneOptions, runPlannedTask } from "./run-one.js";
import type { BatchRun, BatchTask, PlannedTask } from "./types.js";

export type LocalRun = BatchRun & Pick<RunOneOptions, "setup" | "optionNames"> & { fetch: Fetcher };

export async function runHere(tasks: readonly PlannedTask[], run: LocalRun): Promise<void> {
  const { jobs = 4, maxTotalCost, setup, optionNames, signal, onEvent, fetch } = run;
  const inSlot = pLimit(jobs);
  let { spent } = run;
  /** Once it fires, no task starts. Those that run go on. */
  const closed = new AbortController();
  const noMoreStarts = AbortSignal.any([closed.signal, ...(signal ? [signal] : [])]);
  setMaxListeners(0, noMoreStarts, ...(signal ? [signal] : []));
  const warn = (text: string) => onEvent({ type: "notice", level: "warning", text });
  function close(why: string): void {
    if (!noMoreStarts.aborted) warn(`No more tasks start, since ${why}`);
    closed.abort();
  }

  /** Gives nothing if the task may not start now. */
  async function tryOnce(task: PlannedTask, pace: Pace): Promise<BatchTask | undefined> {
    if (maxTotalCost !== undefined && spent >= maxTotalCost)
      close(
        `the batch has cost $${spent.toFixed(2)}, and ${nameIn(run, "maxTotalCost")} is ${maxTotalCost}.`,
      );
    if (noMoreStarts.aborted || !pace.take()) return undefined;
    const { id, repo, spec } = task;
    const before = await lookAtTask(setup.stateDir, task);
    onEvent({ type: "task-started", task: { ...withoutResult(task), cost: before.cost, state: "running" } });
    const after = await runPlannedTask(task, {
      setup,
      optionNames,
      signal,
      pace,
      locate: repo === undefined ? undefined : () => fetch(repo, spec.ref ?? "HEAD"),
      onEvent: (event) => onEvent({ type: "task-event", id, event }),
    });
    spent += (after.cost?.amount ?? 0) - (before.cost?.amount ?? 0);
    // More agents would be paid for work that cannot be kept.
    if (after.outcome === undefined && isStorageFailure(after.error))
      close(`results cannot be stored. ${after.error?.message}`);
    return after;
  }

  async function runToEnd(task: PlannedTask, pace: Pace): Promise<void> {
    let latest: BatchTask | undefined;
    for (let tries = 0; !noMoreStarts.aborted && !pace.paused; ) {
      // It waits without a slot, which another engine's task can use.
      await pace.wait(noMoreStarts);
      const ended = await inSlot(tryOnce, task, pace);
      if (!ended) continue;
      latest = ended;
      if (!ended.error || !isRateLimit(ended.error)) break;
      if (++tries > (task.spec.retries ?? 0)) pace.pause(ended.error);
    }
    if (latest) onEvent({ type: "task-ended", task: latest });
  }

  /** The tasks of one engine and account share a pace. */
  async function runLane(lane: readonly PlannedTask[]): Promise<void> {
    const pace = new Pace();
    let hasWarned = false;
    async function runAndWarn(task: PlannedTask): Promise<void> {
      await runToEnd(task, pace);
      if (!pace.paused || hasWarned) return;
      hasWarned = true;
      warn(`${task.engine} is paused until the batch is run again: ${pace.paused.error.message}`);
    }
    await pMap(lane, runAndWarn, { concurrency: jobs });
  }

  // A row with an account of its own does not hold up the others.
  const lanes = groupBy(tasks, ({ engine, spec }) => hash([engine, spec.endpoint, spec.apiKey]));
  await Promise.all([...lanes.values()].map(runLane));
}
