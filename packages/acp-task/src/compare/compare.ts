import { mkdir, mkdtemp, readFile, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import { checkApprove, RollcallError } from "@rollcall/acp-client";
import type { HostEngine } from "@rollcall/acp-host";
import { chooseEngine, loadSetup, planSession, type SessionPlan, type Setup } from "@rollcall/acp-host/setup";
import { messageOf, refuseUrl, withoutUndefined } from "@rollcall/helpers";
import { ensureCheckExists } from "../check/run-check.js";
import { denyRulesOf, TaskCheck } from "../check/task-check.js";
import { combineTurns } from "../run/result.js";
import { startTaskIn } from "../run/start.js";
import { agentOptionsOf, type TaskOptions } from "../spec.js";
import { collectChanges } from "../store/ending.js";
import type { CheckResult, TaskEvent, TaskResult } from "../types.js";
import { copyForAgent } from "../workspace/copy/for-agent.js";
import type { Workspace } from "../workspace/workspace.js";

type SetForEach = "engine" | "host" | "changes" | "patchFile" | "onEvent" | "session";

export interface CompareOptions<Output = unknown> extends Omit<TaskOptions<Output>, SetForEach> {
  engines: readonly HostEngine[];
  /** A shell line that runs once in each copy, when its agent has finished. */
  check?: string;
  /** Ignored files and folders that each copy gets too, from `cwd`. */
  copy?: readonly string[];
  /** A shell line that runs in each copy before any agent starts, in the sandbox if there is one. */
  setupCommand?: string;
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
  /** The patch as text, unless it is over 16 MiB. Only `patchFile` is exact for a file that is not UTF-8. */
  patch?: string;
  /** Absent when the agent never started. */
  patchFile?: string;
  /** The exact changes, for `applyResult`, `applyChanges` and `commitChanges`. It is there whenever `patchFile` is. */
  changesFile?: string;
  /** Why the outcome is `error`. */
  error?: ReturnType<RollcallError["toJSON"]>;
}

const maxPatchTextBytes = 16 * 1024 * 1024;

/**
 * Gives several engines the same task at once, each in a copy of its own, and resolves with their results in the
 * order asked. An engine that fails has the outcome `error`, and costs the others nothing.
 */
export async function compare<Output = unknown>(
  options: CompareOptions<Output>,
): Promise<CompareResult<Output>[]> {
  const { optionNames: names = {} } = options;
  const { engines, check, copy, setupCommand, onProgress, ...task } = options;
  const { signal, setup = await loadSetup() } = task;
  if (engines.length === 0) throw new RollcallError("invalid-option", "There is no engine to compare.");
  if ((task.protect?.length || task.mayChange?.length) && (check ?? task.until) === undefined) {
    const name = task.protect?.length ? "protect" : "mayChange";
    throw new RollcallError(
      "invalid-option",
      `${names[name] ?? `\`${name}\``} needs ${names.check ?? "`check`"}.`,
    );
  }
  checkApprove({ allow: task.allow, deny: task.deny });
  const profiles = engines.map((engine) => chooseEngine(setup, { engine }));
  for (const profile of profiles) refuseUrl(profile, "A comparison");
  const startedAt = performance.now();
  const reporterFor = (index: number) => (progress: CompareProgress<Output>) => onProgress?.(index, progress);
  // An agent that may not edit its own copy has nothing to show.
  const shared = {
    ...task,
    cwd: resolve(task.cwd ?? "."),
    approve: task.approve ?? setup.defaults.approve ?? "edits",
  };
  const requestIn = ({ cwd, env }: Workspace, engine: Engine) => ({
    ...shared,
    engine,
    cwd,
    env: { ...task.env, ...env },
  });

  const copies: Workspace[] = [];
  const refusal = new AbortController();

  /** What is wrong with one engine is its own failure. What is wrong with a copy would be so for all. */
  async function makeCopy(engine: Engine, index: number): Promise<Workspace | Failure> {
    const report = reporterFor(index);
    const plan = await planTask(setup, { ...shared, engine }).catch((error: unknown) => ({ error }));
    if ("error" in plan) return plan;
    try {
      report({ type: "copying" });
      const workspace = await copyForAgent(plan, {
        feature: "compare",
        copy,
        setupCommand,
        names,
        checkTimeoutMs: task.checkTimeoutMs,
        signal: AbortSignal.any([refusal.signal, ...(signal ? [signal] : [])]),
        onSetup: () => report({ type: "preparing" }),
        onEvent: (event) => report({ type: "event", event }),
      });
      copies.push(workspace);
      if (check !== undefined)
        await ensureCheckExists(check, names.check ?? "`check`", {
          ...plan.engineOptions,
          cwd: workspace.cwd,
          env: { ...plan.engineOptions.env, ...workspace.env },
        });
      return workspace;
    } catch (error) {
      if (!signal?.aborted) refusal.abort(error);
      return { error };
    }
  }

  async function runEngine(engine: Engine, index: number, workspace: Workspace | Failure, folder: string) {
    const report = reporterFor(index);
    const onEvent = (event: TaskEvent) => report({ type: "event", event });
    let result: Partial<CompareResult<Output>> = {};
    const fail = (error: unknown) => {
      const { partial } = error as { partial?: TaskResult<Output> };
      const ending = signal?.aborted
        ? { outcome: "cancelled" }
        : { outcome: "error", error: describe(error) };
      result = { ...result, ...partial, ...ending };
    };
    let lastCheck: TaskCheck | undefined;
    try {
      if ("error" in workspace) throw workspace.error;
      const request = requestIn(workspace, engine);
      if (check !== undefined) {
        const plan = await planTask(setup, request);
        const context = {
          ...plan,
          names,
          stateDir: setup.stateDir,
          deny: denyRulesOf(plan.sessionOptions.approve),
        };
        lastCheck = new TaskCheck(check, { ...task, onEvent }, context);
        await lastCheck.begin(workspace);
      }
      const withoutGlobs = task.until === undefined && { protect: undefined, mayChange: undefined };
      report({ type: "starting" });
      await startTaskIn({ ...request, ...withoutGlobs, setup, onEvent }, workspace)
        .then((running) => running.result)
        .then((ended) => (result = ended), fail);
      if (result.attempts !== undefined) {
        const name = join(folder, `${index + 1}-${engine.id.replaceAll(/[^\w.-]/g, "_")}`);
        Object.assign(result, await keepChanges(workspace, name, onEvent));
      }
      if (lastCheck && !result.error && !signal?.aborted) {
        report({ type: "checking" });
        const { check: judged, problem } = await lastCheck.judge({ isLast: true });
        result.check = judged;
        if (problem?.outcome === "check-altered")
          Object.assign(result, { outcome: problem.outcome, hint: `${problem.summary} ${problem.advice}` });
      }
    } catch (error) {
      fail(error);
    } finally {
      await lastCheck?.close();
    }
    const notChecked: CheckResult = { command: check ?? "", passed: false, output: "", guarded: true };
    const hasPassed = !result.error && result.check?.passed === true && result.outcome !== "check-altered";
    const done: CompareResult<Output> = withoutUndefined({
      ...(combineTurns([]) as TaskResult<Output>),
      durationMs: Math.round(performance.now() - startedAt),
      attempts: 0,
      changes: [],
      patch: "",
      ...(check !== undefined && { check: notChecked }),
      base: "error" in workspace ? undefined : workspace.base,
      ...result,
      engine: engine.id,
      passed: check === undefined ? result.outcome === "completed" : hasPassed,
    });
    report({ type: "done", result: done });
    return done;
  }

  try {
    // No agent starts, and so nothing is paid for, until every copy is ready.
    const workspaces = await Promise.all(profiles.map(makeCopy));
    refusal.signal.throwIfAborted();
    const folder = await createPatchFolder(setup.stateDir);
    return await Promise.all(
      profiles.map((engine, index) =>
        runEngine(engine, index, workspaces[index] as Workspace | Failure, folder),
      ),
    );
  } finally {
    await Promise.all(copies.map((workspace) => workspace.close()));
  }
}

type Engine = ReturnType<typeof chooseEngine>;

interface Failure {
  error: unknown;
}

/** Writes the changes to files whose paths start with `name`, since the copy will be gone when they are applied. */
async function keepChanges(workspace: Workspace, name: string, onEvent: (event: TaskEvent) => void) {
  const [patchFile, changesFile] = [`${name}.patch`, `${name}.changes`];
  const span = [workspace.first, await workspace.snapshot()] as const;
  const reserved = await workspace.reserve(patchFile);
  const [changes] = await Promise.all([
    collectChanges(workspace, span, reserved, { onEvent }),
    workspace.saveChanges(...span, changesFile),
  ]);
  return { changes, patchFile, changesFile, patch: await readPatch(patchFile) };
}

async function createPatchFolder(stateDir: string): Promise<string> {
  const parent = join(stateDir, "patches");
  await mkdir(parent, { recursive: true, mode: 0o700 });
  return mkdtemp(join(parent, `${new Date().toISOString().slice(0, 10)}-`));
}

async function readPatch(patchFile: string): Promise<string | undefined> {
  return (await stat(patchFile)).size > maxPatchTextBytes ? undefined : readFile(patchFile, "utf8");
}

function describe(error: unknown): CompareResult["error"] {
  return error instanceof RollcallError
    ? new RollcallError(error.code, error.message, error).toJSON()
    : { code: "unexpected", kind: "failed", message: messageOf(error) };
}

async function planTask(setup: Setup, options: TaskOptions): Promise<SessionPlan & { cwd: string }> {
  return { ...(await planSession(setup, agentOptionsOf(options))), cwd: resolve(options.cwd ?? ".") };
}
