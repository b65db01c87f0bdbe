import { mkdir, mkdtemp, readFile, rmdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { checkApprove, RollcallError } from "@rollcall/acp-client";
import type { HostEngine } from "@rollcall/acp-host";
import { chooseEngine, loadSetup } from "@rollcall/acp-host/setup";
import { messageOf, refuseUrl, withoutUndefined } from "@rollcall/helpers";
import { BatchFolder } from "./batch/folder.js";
import { batchFormat } from "./batch/record.js";
import { storeRefusal } from "./batch/run-one.js";
import type { BatchEntry } from "./batch/types.js";
import type { Contest } from "./run/copy.js";
import { emptyResult, toTaskError } from "./run/result.js";
import { launch } from "./run/start.js";
import { checkTaskOptions, invalidOption, type TaskOptions } from "./spec.js";
import { newTaskId, TaskFolder } from "./store/folder.js";
import { OpenTask } from "./store/open-task.js";
import type { TaskEvent, TaskResult } from "./types.js";
import { applyChanges } from "./workspace/apply.js";

type SetForEach = "engine" | "host" | "changes" | "patchFile" | "onEvent" | "session";

export interface CompareOptions<Output = unknown> extends Omit<TaskOptions<Output>, SetForEach> {
  engines: readonly HostEngine[];
  /** A shell line that runs once in each copy, when its agent has finished. */
  check?: string;
  /** `index` is the engine's place in `engines`. */
  onProgress?: (index: number, progress: CompareProgress<Output>) => void;
}

export type CompareProgress<Output = unknown> =
  | { type: "copying" | "preparing" | "starting" | "checking" }
  | { type: "event"; event: TaskEvent }
  | { type: "done"; result: CompareResult<Output> };

export interface CompareResult<Output = unknown> extends TaskResult<Output> {
  engine: string;
  /** Whether the check passed, or without a check, whether the task was completed. */
  passed: boolean;
  /** The name of the batch that has the comparison. */
  batch?: string;
  /** The patch as text, unless it is over 16 MiB. Only `patchFile` is exact for a file that is not UTF-8. */
  patch?: string;
  /** Absent when the agent never started. */
  patchFile?: string;
  /** The exact changes, for `applyResult`, `applyChanges` and `commitChanges`. It is there whenever `patchFile` is. */
  changesFile?: string;
}

const maxPatchTextBytes = 16 * 1024 * 1024;

/**
 * Gives several engines the same task at once, each in a copy of its own, and resolves with their results in the
 * order asked. An engine that fails has the outcome `error`, and costs the others nothing. It is kept as a batch.
 */
export async function compare<Output = unknown>(
  options: CompareOptions<Output>,
): Promise<CompareResult<Output>[]> {
  const { engines, check, onProgress, ...task } = options;
  const { signal, setup = await loadSetup(), optionNames: names = {} } = task;
  if (engines.length === 0) throw invalidOption("There is no engine to compare.");
  const optionNames = {
    ...names,
    worktree: "compare",
    until: task.until ? "`until`" : (names.check ?? "`check`"),
  };
  const shared = { ...task, setup, optionNames, worktree: true, cwd: resolve(task.cwd ?? ".") };
  // A task that is resumed goes on until this check passes.
  const asStored = { ...shared, until: task.until ?? check };
  checkTaskOptions(asStored);
  checkApprove({ allow: task.allow, deny: task.deny });
  const profiles = engines.map((engine) => chooseEngine(setup, { engine }));
  for (const profile of profiles) refuseUrl(profile, "A comparison");

  const startedAt = performance.now();
  const entries = profiles.map(({ id: engine }, index): BatchEntry => {
    const repeat = profiles.slice(0, index + 1).filter((other) => other.id === engine).length;
    const id = newTaskId();
    return { id, row: basename(shared.cwd), engine, repeat, fingerprint: id };
  });
  const batch = new BatchFolder(setup.stateDir, `compare-${entries[0]?.id}`);
  const patches = await createPatchFolder(setup.stateDir);
  const refusal = new AbortController();
  const stop = AbortSignal.any([refusal.signal, ...(signal ? [signal] : [])]);
  // No agent starts, and so nothing is paid for, until every copy is ready.
  const waitForOthers = createBarrier(entries.length, async () => {
    refusal.signal.throwIfAborted();
    const now = new Date().toISOString();
    const head = { format: batchFormat, name: batch.name, createdAt: now, startedAt: now };
    const lock = await batch.lock();
    await batch.write({ ...head, tasks: entries, earlier: [] }).finally(() => lock.release());
  });

  async function runEngine(entry: BatchEntry, index: number): Promise<CompareResult<Output>> {
    const report = (progress: CompareProgress<Output>) => onProgress?.(index, progress);
    const engine = profiles[index];
    const patchFile = join(patches, `${index + 1}-${entry.engine.replaceAll(/[^\w.-]/g, "_")}.patch`);
    let isCopying = false;
    const contest: Contest = {
      check,
      ready: () => waitForOthers(index),
      onStage(type) {
        isCopying = type === "copying" || type === "preparing";
        report({ type });
      },
    };
    let result: Partial<TaskResult<Output>>;
    try {
      const open = await OpenTask.create(setup, { ...asStored, engine }, entry.id);
      const onEvent = (event: TaskEvent) => report({ type: "event", event });
      const running = await launch(open, { ...shared, engine, patchFile, onEvent, signal: stop }, contest);
      result = await running.result;
    } catch (thrown) {
      // What is wrong with one engine is its own failure. What is wrong with a copy would be so for all.
      if (isCopying && !signal?.aborted) refusal.abort(thrown);
      await contest.ready();
      const { partial } = thrown as { partial?: TaskResult<Output> };
      const error = toTaskError(thrown);
      if (!signal?.aborted) await storeRefusal(setup, entry, asStored, error);
      result = signal?.aborted
        ? { ...partial, outcome: "cancelled" }
        : { ...partial, outcome: "error", error };
    }
    // A task that was cancelled early has not got there yet.
    await contest.ready();
    const folder = new TaskFolder(setup.stateDir, entry.id);
    const changesFile = folder.has("changes") ? folder.file("changes") : undefined;
    const hasPassed = !result.error && result.check?.passed === true && result.outcome !== "check-altered";
    const done: CompareResult<Output> = withoutUndefined({
      ...emptyResult(),
      durationMs: Math.round(performance.now() - startedAt),
      changes: [],
      patch: "",
      ...(check !== undefined && { check: { command: check, passed: false, output: "", guarded: true } }),
      ...withoutUndefined(result),
      // Here the outcome is the turn's, and `passed` has the check's verdict.
      ...(result.outcome === "check-failed" && !task.until && { outcome: "completed", hint: undefined }),
      ...(changesFile && { patchFile, changesFile, patch: await readPatch(patchFile) }),
      engine: entry.engine,
      batch: batch.name,
      passed: check === undefined ? result.outcome === "completed" : hasPassed,
    });
    report({ type: "done", result: done });
    return done;
  }

  // Even after a refusal, every task must have ended before the call does.
  const results = entries.map(runEngine);
  await Promise.allSettled(results);
  await rmdir(patches).catch(() => {});
  return Promise.all(results);
}

/** Gives a function that waits until it has been called with every index below `count`, and `onFull` has run. */
function createBarrier(count: number, onFull: () => Promise<void>): (index: number) => Promise<void> {
  const arrive: (() => void)[] = [];
  const arrivals = Array.from({ length: count }, () => new Promise<void>((resolve) => arrive.push(resolve)));
  const full = Promise.all(arrivals).then(onFull);
  return (index) => {
    arrive[index]?.();
    return full;
  };
}

async function createPatchFolder(stateDir: string): Promise<string> {
  const parent = join(stateDir, "patches");
  try {
    await mkdir(parent, { recursive: true, mode: 0o700 });
    return await mkdtemp(join(parent, `${new Date().toISOString().slice(0, 10)}-`));
  } catch (cause) {
    const message = `A comparison cannot be stored in ${stateDir}: ${messageOf(cause)}`;
    const hint = "Set ROLLCALL_HOME to a folder that can be written.";
    throw new RollcallError("state-unwritable", message, { cause, hint });
  }
}

async function readPatch(patchFile: string): Promise<string | undefined> {
  const { size } = await stat(patchFile).catch(() => ({ size: Number.POSITIVE_INFINITY }));
  return size > maxPatchTextBytes ? undefined : readFile(patchFile, "utf8");
}

/** The passing result with the fewest changed lines. One that changed nothing comes last, and a tie goes to the first. */
export function smallestPassing<Result extends CompareResult>(
  results: readonly Result[],
): Result | undefined {
  const passing = results.filter(({ passed }) => passed);
  const withChanges = passing.filter(({ changes = [] }) => changes.length > 0);
  return withChanges.sort((left, right) => sizeOf(left) - sizeOf(right))[0] ?? passing[0];
}

/** Applies a result's changes to the work tree that `cwd` is in: all of them, or nothing. The index is left alone. */
export async function applyResult(
  { engine, patchFile, changesFile }: CompareResult,
  cwd = ".",
): Promise<void> {
  if (patchFile === undefined) return;
  const failure = (message: string, cause?: Error) =>
    new RollcallError("patch-failed", message, { hint: `The patch is kept in ${patchFile}.`, cause });
  if (changesFile === undefined) throw failure(`The result of ${engine} has no \`changesFile\` to apply.`);
  await applyChanges(changesFile, { cwd }).catch((cause: Error) => {
    throw failure(`The patch of ${engine} was not applied. ${cause.message}`, cause);
  });
}

/** A binary file or a rename has no lines, and counts as one. */
function sizeOf({ changes = [] }: CompareResult): number {
  return changes.reduce((sum, { added, removed }) => sum + Math.max(1, added + removed), 0);
}
