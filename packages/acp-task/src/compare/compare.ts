import { mkdir, mkdtemp, readFile, realpath, stat } from "node:fs/promises";
import { basename, join, relative, resolve } from "node:path";
import { type AgentEvent, checkApprove, RollcallError } from "@rollcall/acp-client";
import type { HostEngine } from "@rollcall/acp-host";
import { chooseEngine, loadSetup } from "@rollcall/acp-host/setup";
import { createTemporaryFolder, messageOf, refuseUrl, withoutUndefined } from "@rollcall/helpers";
import { openChecker } from "../check/checker.js";
import { ensureCheckExists } from "../check/run-check.js";
import { withoutGitVariables } from "../git/git.js";
import { findRepository } from "../git/repository.js";
import { createWorktree, locateInWorktree } from "../git/worktree.js";
import type { TaskContext } from "../prepare-task.js";
import { combineTurns } from "../result.js";
import { planTask, runOnNewAgent, type TaskOptions } from "../run-task.js";
import type { CheckResult, TaskResult } from "../types.js";

type SetForEach = "engine" | "host" | "changes" | "patchFile" | "onEvent";

export interface CompareOptions<Output = unknown> extends Omit<TaskOptions<Output>, SetForEach> {
  engines: readonly HostEngine[];
  /** A shell line that runs once in each worktree, when its agent has finished. */
  check?: string;
  /** `index` is the engine's place in `engines`. */
  onProgress?: (index: number, progress: CompareProgress<Output>) => void;
}

export type CompareProgress<Output = unknown> =
  | { type: "copying" | "starting" | "checking" }
  | { type: "event"; event: AgentEvent }
  | { type: "done"; result: CompareResult<Output> };

export interface CompareResult<Output = unknown> extends TaskResult<Output> {
  engine: string;
  /** Whether the check passed, or without a check, whether the task was completed. */
  passed: boolean;
  /** The patch as text, unless it is over 16 MiB. Only `patchFile` is exact for a file that is not UTF-8. */
  patch?: string;
  /** Absent when the agent never started. */
  patchFile?: string;
  /** Why the outcome is `error`. */
  error?: ReturnType<RollcallError["toJSON"]>;
}

const maxPatchTextBytes = 16 * 1024 * 1024;

/**
 * Gives several engines the same task at once, each in a worktree of its own, and resolves with their results in the
 * order asked. An engine that fails has the outcome `error`, and costs the others nothing.
 */
export function compare<Output = unknown>(options: CompareOptions<Output>): Promise<CompareResult<Output>[]> {
  return compareEngines(options, {});
}

export async function compareEngines<Output>(
  options: CompareOptions<Output>,
  names: NonNullable<TaskContext["names"]> & { check?: string },
): Promise<CompareResult<Output>[]> {
  const { engines, check, onProgress, ...task } = options;
  const { signal, setup = await loadSetup() } = task;
  if (engines.length === 0) throw new RollcallError("invalid-option", "There is no engine to compare.");
  checkApprove({ allow: task.allow, deny: task.deny });
  const profiles = engines.map((engine) => chooseEngine(setup, { engine }));
  for (const profile of profiles) refuseUrl(profile, "A comparison");
  const cwd = resolve(task.cwd ?? ".");
  const repository = await findRepository(cwd, "compare");
  const subfolder = relative(repository.root, await realpath(cwd));
  if (check !== undefined) await ensureCheckExists(check, names.check ?? "`check`", { ...task, cwd });
  const patchFolder = await createPatchFolder(setup.stateDir);
  const folder = createTemporaryFolder("rollcall-compare-");

  async function runEngine(engine: (typeof profiles)[number], index: number): Promise<CompareResult<Output>> {
    const report = (progress: CompareProgress<Output>) => onProgress?.(index, progress);
    const name = `${index + 1}-${engine.id.replaceAll(/[^\w.-]/g, "_")}`;
    const root = join(folder.path, name, basename(repository.root));
    const patchFile = join(patchFolder, `${name}.patch`);
    const startedAt = performance.now();
    const request = {
      ...task,
      engine,
      cwd: join(root, subfolder),
      env: { ...withoutGitVariables, ...task.env },
      // An agent that may not edit its own copy has nothing to show.
      approve: task.approve ?? setup.defaults.approve ?? "edits",
    };
    let result: Partial<CompareResult<Output>> = {};
    try {
      report({ type: "copying" });
      await createWorktree(repository, root, signal);
      await mkdir(request.cwd, { recursive: true });
      report({ type: "starting" });
      const onEvent = (event: AgentEvent) => report({ type: "event", event });
      const context = { names, locate: locateInWorktree(repository, root) };
      result = await runOnNewAgent({ ...request, setup, patchFile, onEvent }, context);
      if (check !== undefined && !signal?.aborted) {
        report({ type: "checking" });
        const checker = await openChecker(check, { ...task, onEvent }, await planTask(setup, request));
        result.check = await checker.run().finally(checker.close);
      }
    } catch (error) {
      const { partial = result } = error as { partial?: TaskResult<Output> };
      result = signal?.aborted
        ? { ...partial, outcome: "cancelled" }
        : { ...partial, outcome: "error", error: describe(error) };
    }
    const notChecked: CheckResult = { passed: false, output: "" };
    const done = withoutUndefined({
      ...(combineTurns([]) as TaskResult<Output>),
      durationMs: Math.round(performance.now() - startedAt),
      attempts: 0,
      changes: [],
      ...(check !== undefined && { check: notChecked }),
      ...result,
      ...(await readPatch(patchFile)),
      engine: engine.id,
      passed:
        check === undefined ? result.outcome === "completed" : !result.error && result.check?.passed === true,
    });
    report({ type: "done", result: done });
    return done;
  }

  try {
    return await Promise.all(profiles.map(runEngine));
  } finally {
    await folder.remove();
  }
}

async function createPatchFolder(stateDir: string): Promise<string> {
  const parent = join(stateDir, "patches");
  await mkdir(parent, { recursive: true, mode: 0o700 });
  return mkdtemp(join(parent, `${new Date().toISOString().slice(0, 10)}-`));
}

async function readPatch(patchFile: string): Promise<Pick<CompareResult, "patch" | "patchFile">> {
  const file = await stat(patchFile).catch(() => undefined);
  if (!file) return { patch: "" };
  return { patchFile, patch: file.size > maxPatchTextBytes ? undefined : await readFile(patchFile, "utf8") };
}

function describe(error: unknown): CompareResult["error"] {
  return error instanceof RollcallError
    ? new RollcallError(error.code, error.message, error).toJSON()
    : { code: "unexpected", kind: "failed", message: messageOf(error) };
}
