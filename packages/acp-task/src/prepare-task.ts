import { RollcallError, TurnError } from "@rollcall/acp-client";
import { asFailure } from "@rollcall/acp-client/internal";
import { loadSetup } from "@rollcall/acp-host/setup";
import { refuseRemoteUrl, withoutUndefined } from "@rollcall/helpers";
import { notify, type Progress, type Promptable, runAttempts } from "./attempts.js";
import { ensureCheckExists } from "./check/run-check.js";
import { finishInterruptedSwaps } from "./check/swap.js";
import { type CheckContext, isOutsideGit, TaskCheck } from "./check/task-check.js";
import { Budget, checkLimits } from "./limits.js";
import { waitForEarlierTurns, warnOfOtherTurns } from "./other-turns.js";
import { createValidator } from "./output/schema.js";
import { combineTurns } from "./result.js";
import type { FileChange, Limits, Task, TaskResult } from "./types.js";
import { openWorkspace } from "./workspace/open.js";
import type { OutputFile } from "./workspace/output-file.js";
import type { SnapshotId } from "./workspace/snapshots.js";
import type { Workspace } from "./workspace/workspace.js";

export type OptionName =
  "output" | "until" | "attempts" | "changes" | "protect" | "mayChange" | "checkFirst" | keyof Limits;

/** Where a task runs, and on what. */
export interface TaskContext extends Omit<CheckContext, "stateDir"> {
  /** Default: the user's own. */
  stateDir?: string;
  /** A workspace that is open already, such as a copy. The caller closes it. */
  workspace?: Workspace;
  /** Absolute paths of files whose changes are not reported, such as our own output. */
  except?: readonly string[];
  /** The host's name, if the agent is not on this machine. */
  host?: string;
  /** What messages call each option, where that is not its name in the library. */
  names?: Readonly<Partial<Record<OptionName, string>>>;
}

export interface PreparedTask<Output> {
  /** A failure rejects with the task's result so far as its `partial`. */
  run(session: Promptable, watchers: Pick<Task, "signal" | "onEvent">): Promise<TaskResult<Output>>;
  close(): Promise<void>;
}

const libraryNames: Readonly<Record<OptionName, string>> = {
  output: "`output`",
  until: "`until`",
  attempts: "`attempts`",
  changes: "`changes`",
  protect: "`protect`",
  mayChange: "`mayChange`",
  checkFirst: "`checkFirst`",
  steps: "`limits.steps`",
  tokens: "`limits.tokens`",
  cost: "`limits.cost`",
};

/** Does all that can be done before an agent starts, so that bad input is refused before anything is spent. */
export async function prepareTask<Output>(
  task: Task<Output>,
  context: TaskContext,
): Promise<PreparedTask<Output>> {
  const startedAt = performance.now();
  const { until, limits = {}, patchFile } = task;
  const nameOf = (option: OptionName) => context.names?.[option] ?? libraryNames[option];
  const wantsChanges = task.changes === true || patchFile !== undefined;

  checkBasics(task, nameOf);
  if (until !== undefined) refuseOnHost(nameOf("until"), context);
  if (wantsChanges) refuseOnHost(nameOf("changes"), context);
  if (context.engine && (until !== undefined || wantsChanges))
    refuseRemoteUrl(context.engine, nameOf(wantsChanges ? "changes" : "until"));
  const notices = checkLimits(limits, context.engine, nameOf, context.engineOptions);
  const validator =
    task.output === undefined ? undefined : await createValidator(task.output, nameOf("output"));
  const { cwd, except, stateDir = (await loadSetup({ config: false })).stateDir } = context;
  if (until !== undefined) {
    await ensureCheckExists(until, nameOf("until"), { ...context.engineOptions, cwd });
    for (const folder of await finishInterruptedSwaps(cwd, stateDir)) {
      const text = `A task was interrupted here, and some of its files have changed since. They are kept in ${folder}.`;
      notices.push({ level: "warning", text });
    }
  }
  const { sandbox } = context.engineOptions ?? {};
  const writable = typeof sandbox === "object" ? sandbox.allowWrite : undefined;
  const needs = wantsChanges ? "changes" : task.protect?.length ? "protect" : undefined;

  async function findWorkspace(): Promise<Workspace | undefined> {
    if (!needs && until === undefined) return undefined;
    try {
      return (
        context.workspace ??
        (await openWorkspace({ cwd, except, writable, feature: nameOf(needs ?? "until") }))
      );
    } catch (error) {
      if (needs || !isOutsideGit(error)) throw error;
      return undefined;
    }
  }
  // If only the check's guard wants it, the first snapshot is taken while the agent starts.
  const opening = findWorkspace();
  const opened = opening.catch(() => undefined);
  async function close(): Promise<void> {
    if (!context.workspace) await (await opened)?.close();
  }
  if (needs) await opening;
  const patch =
    patchFile === undefined
      ? undefined
      : await (await opening)?.reserve(patchFile).catch(async (error: unknown) => {
          await close();
          throw error;
        });

  async function run(
    session: Promptable,
    watchers: Pick<Task, "signal" | "onEvent">,
  ): Promise<TaskResult<Output>> {
    const running = { ...task, ...watchers };
    const progress: Progress<Output> = { turns: [], verdict: {} };
    const events = needs || until !== undefined ? session.events : undefined;
    const check = until === undefined ? undefined : new TaskCheck(until, running, { ...context, stateDir });
    let before: SnapshotId | undefined;

    async function finish(): Promise<TaskResult<Output>> {
      await check?.close();
      const workspace = await opened;
      const changes =
        workspace && wantsChanges
          ? await collectChanges(
              workspace,
              [before ?? workspace.first, await workspace.snapshot()],
              patch,
              running,
            )
          : undefined;
      return withoutUndefined({
        ...(combineTurns(progress.turns) as TaskResult<Output>),
        engine: context.engine?.id,
        model: progress.turns.at(-1)?.model ?? session.model ?? context.engineOptions?.endpoint?.model,
        durationMs: Math.round(performance.now() - startedAt),
        attempts: progress.turns.length,
        ...progress.verdict,
        changes,
        base: workspace?.base,
      });
    }

    /** Resolves with the conversation's last `seq` that is not the task's. */
    async function begin(): Promise<number> {
      const workspace = await opening;
      const after = events ? await waitForEarlierTurns(events, running) : 0;
      if (events) before = await workspace?.snapshot({ fresh: true });
      await check?.begin(workspace, before);
      return after;
    }

    async function startAndAttempt(): Promise<TaskResult<Output>> {
      const { signal } = running;
      if (check && task.checkFirst && !signal?.aborted) {
        if (events) await waitForEarlierTurns(events, running);
        const first = await check.runFirst({ guarded: (await opening) !== undefined });
        progress.verdict = { check: first.check };
        if (first.check.passed) return { ...(await finish()), outcome: "completed" };
        running.prompt += `\n\n${first.prompt}`;
      }
      // A conversation's earlier prompts may need its agent. Otherwise the task gets ready while the agent starts.
      const [started, begun] = await Promise.allSettled([
        signal?.aborted ? undefined : session.start?.({ signal, outputSchema: validator?.jsonSchema }),
        events ? undefined : begin(),
      ]);
      if (signal?.aborted) return { ...(await finish()), outcome: "cancelled" };
      if (started.status === "rejected") throw started.reason;
      try {
        if (begun.status === "rejected") throw begun.reason;
        const after = begun.value ?? (await begin());
        await runAttempts(
          session,
          running,
          { budget: new Budget(limits, nameOf, context.engine), validator, check },
          progress,
        );
        if (events && wantsChanges)
          await warnOfOtherTurns(events, running, { after, ownTurns: progress.turns.length });
      } catch (error) {
        const partial = error instanceof TurnError ? error.partial : undefined;
        if (partial) progress.turns.push(partial);
        // The first failure is the one to report.
        const result = await finish().catch(() => partial);
        throw result ? new TurnError(asFailure(error), result) : error;
      }
      return finish();
    }

    for (const notice of notices) await notify(running, notice);
    return startAndAttempt().finally(() => check?.close());
  }

  return { run, close };
}

function checkBasics(task: Task, nameOf: (option: OptionName) => string): void {
  const { prompt, attempts = 1, until, protect, mayChange, checkFirst } = task;
  const stray = protect?.length ? "protect" : mayChange?.length ? "mayChange" : checkFirst && "checkFirst";
  if (stray && until === undefined)
    throw new RollcallError("invalid-option", `${nameOf(stray)} needs ${nameOf("until")}.`);
  if (typeof prompt !== "string" || prompt.trim() === "") {
    throw new RollcallError("invalid-option", "A task needs a prompt.");
  }
  if (!Number.isInteger(attempts) || attempts < 1) {
    throw new RollcallError("invalid-option", `${nameOf("attempts")} must be a whole number, one or more.`);
  }
}

function refuseOnHost(name: string, { host }: TaskContext): void {
  if (host === undefined) return;
  throw new RollcallError(
    "unsupported",
    `${name} needs the workspace on this machine, and it is on ${host}.`,
    {
      hint: "Run Rollcall itself on that machine.",
    },
  );
}

/** Lists what changed since `before`, and writes the patch if one is wanted. */
export async function collectChanges(
  workspace: Workspace,
  [before, after]: readonly [SnapshotId, SnapshotId],
  patchFile: OutputFile | undefined,
  watchers: Pick<Task, "onEvent">,
): Promise<FileChange[]> {
  const [changes] = await Promise.all([
    workspace.changes(before, after),
    patchFile && workspace.writePatch(before, after, patchFile),
  ]);
  for (const { path } of changes.filter(({ tooLarge }) => patchFile && tooLarge)) {
    const text = `The patch leaves out ${path}, which is over 100 MiB or cannot be read.`;
    await notify(watchers, { level: "warning", text });
  }
  return changes;
}
