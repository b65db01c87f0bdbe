import { randomBytes } from "node:crypto";
import { mkdir, mkdtemp, readFile, rmdir, stat } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { checkApprove, RollcallError } from "@rollcall/acp-client";
import { asFailure } from "@rollcall/acp-client/internal";
import type { HostEngine } from "@rollcall/acp-host";
import { chooseEngine, loadSetup } from "@rollcall/acp-host/setup";
import { messageOf, refuseUrl, withoutUndefined } from "@rollcall/helpers";
import { BatchFolder } from "../batch/folder.js";
import { batchFormat } from "../batch/record.js";
import { changesFileOf, storeRefusal } from "../batch/run-one.js";
import type { BatchEntry } from "../batch/types.js";
import type { Contest } from "../run/copy.js";
import { checkBasics } from "../run/prepare.js";
import { combineTurns } from "../run/result.js";
import { launch } from "../run/start.js";
import { checkTaskOptions, type TaskOptions } from "../spec.js";
import { OpenTask } from "../store/open-task.js";
import { toStoredSpec } from "../store/stored-spec.js";
import type { TaskEvent, TaskResult } from "../types.js";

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
  if (engines.length === 0) throw new RollcallError("invalid-option", "There is no engine to compare.");
  const optionNames = {
    ...names,
    worktree: "compare",
    until: task.until ? "`until`" : (names.check ?? "`check`"),
  };
  const shared = { ...task, setup, optionNames, worktree: true, cwd: resolve(task.cwd ?? ".") };
  // A task that is resumed goes on until this check passes.
  const asStored = { ...shared, until: task.until ?? check };
  checkTaskOptions(asStored);
  checkBasics(asStored);
  checkApprove({ allow: task.allow, deny: task.deny });
  const profiles = engines.map((engine) => chooseEngine(setup, { engine }));
  for (const profile of profiles) refuseUrl(profile, "A comparison");

  const startedAt = performance.now();
  const entries = profiles.map(({ id: engine }, index): BatchEntry => {
    const repeat = profiles.slice(0, index + 1).filter((other) => other.id === engine).length;
    const id = randomBytes(6).toString("hex");
    return { id, row: basename(shared.cwd), engine, repeat, fingerprint: id };
  });
  const batch = new BatchFolder(setup.stateDir, `compare-${entries[0]?.id}`);
  const patches = await createPatchFolder(setup.stateDir);
  const refusal = new AbortController();
  const arrivals: (() => void)[] = [];
  // No agent starts, and so nothing is paid for, until every copy is ready.
  const allReady = Promise.all(entries.map(() => new Promise<void>((arrive) => arrivals.push(arrive)))).then(
    async () => {
      refusal.signal.throwIfAborted();
      const now = new Date().toISOString();
      const record = {
        format: batchFormat,
        name: batch.name,
        createdAt: now,
        startedAt: now,
        tasks: entries,
        earlier: [],
      };
      const lock = await batch.lock();
      await batch.write(record).finally(() => lock.release());
    },
  );
  allReady.catch(() => {});

  async function runEngine(entry: BatchEntry, index: number): Promise<CompareResult<Output>> {
    const report = (progress: CompareProgress<Output>) => onProgress?.(index, progress);
    const engine = profiles[index];
    const patchFile = join(patches, `${index + 1}-${entry.engine.replaceAll(/[^\w.-]/g, "_")}.patch`);
    const arrive = () => (arrivals[index]?.(), allReady);
    let stage = "planning";
    const contest: Contest = {
      check,
      ready: arrive,
      onStage(type) {
        stage = type;
        report({ type });
      },
    };
    let result: Partial<TaskResult<Output>>;
    try {
      const stored = toStoredSpec({ ...asStored, engine }, setup);
      const open = await OpenTask.create(setup, shared, stored, entry.id);
      const onEvent = (event: TaskEvent) => report({ type: "event", event });
      const stop = AbortSignal.any([refusal.signal, ...(signal ? [signal] : [])]);
      result = await (await launch(open, { ...shared, engine, patchFile, onEvent, signal: stop }, contest))
        .result;
    } catch (error) {
      // What is wrong with one engine is its own failure. What is wrong with a copy would be so for all.
      if (["copying", "preparing"].includes(stage) && !signal?.aborted) refusal.abort(error);
      await arrive();
      const { partial } = error as { partial?: TaskResult<Output> };
      const { code, message } = asFailure(error);
      const failure = new RollcallError(code, message, asFailure(error));
      if (!signal?.aborted) await storeRefusal(setup, entry, asStored, failure);
      result = {
        ...partial,
        ...(signal?.aborted ? { outcome: "cancelled" } : { outcome: "error", error: failure.toJSON() }),
      };
    }
    await arrive();
    const changesFile = changesFileOf(setup.stateDir, entry.id);
    const hasPassed = !result.error && result.check?.passed === true && result.outcome !== "check-altered";
    const done: CompareResult<Output> = withoutUndefined({
      ...(combineTurns([]) as TaskResult<Output>),
      durationMs: Math.round(performance.now() - startedAt),
      attempts: 0,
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

  const settled = await Promise.allSettled(entries.map(runEngine));
  await rmdir(patches).catch(() => {});
  return settled.map((each) => {
    if (each.status === "rejected") throw each.reason;
    return each.value;
  });
}

async function createPatchFolder(stateDir: string): Promise<string> {
  const parent = join(stateDir, "patches");
  try {
    await mkdir(parent, { recursive: true, mode: 0o700 });
    return await mkdtemp(join(parent, `${new Date().toISOString().slice(0, 10)}-`));
  } catch (cause) {
    const message = `A comparison cannot be stored in ${stateDir}: ${messageOf(cause)}`;
    throw new RollcallError("state-unwritable", message, {
      cause,
      hint: "Set ROLLCALL_HOME to a folder that can be written.",
    });
  }
}

async function readPatch(patchFile: string): Promise<string | undefined> {
  const { size } = await stat(patchFile).catch(() => ({ size: Number.POSITIVE_INFINITY }));
  return size > maxPatchTextBytes ? undefined : readFile(patchFile, "utf8");
}
