import { RollcallError, TurnError } from "@rollcall/acp-client";
import { asFailure } from "@rollcall/acp-client/internal";
import { refuseRemoteUrl, withoutUndefined } from "@rollcall/helpers";
import { notify, type Progress, type Promptable, runAttempts } from "./attempts.js";
import { type Checker, type CheckPlace, openChecker } from "./check/checker.js";
import { ensureCheckExists } from "./check/run-check.js";
import { Budget, checkLimits } from "./limits.js";
import { waitForEarlierTurns, warnOfOtherTurns } from "./other-turns.js";
import { createValidator } from "./output/schema.js";
import { combineTurns } from "./result.js";
import type { FileChange, Limits, Task, TaskResult } from "./types.js";
import { openWorkspace } from "./workspace/open.js";
import type { OutputFile } from "./workspace/output-file.js";
import type { SnapshotId } from "./workspace/snapshots.js";
import type { Workspace } from "./workspace/workspace.js";

export type OptionName = "output" | "until" | "attempts" | "changes" | keyof Limits;

/** Where a task runs, and on what. */
export interface TaskContext extends CheckPlace {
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
  const notices = checkLimits(limits, context.engine, nameOf, context.engineOptions?.prices);
  const validator =
    task.output === undefined ? undefined : await createValidator(task.output, nameOf("output"));
  if (until !== undefined)
    await ensureCheckExists(until, nameOf("until"), { ...context.engineOptions, cwd: context.cwd });
  const { cwd, except } = context;
  const { sandbox } = context.engineOptions ?? {};
  const writable = typeof sandbox === "object" ? sandbox.allowWrite : undefined;
  const opened =
    wantsChanges && !context.workspace
      ? await openWorkspace({ cwd, except, writable, feature: nameOf("changes") })
      : undefined;
  const workspace = wantsChanges ? (context.workspace ?? opened) : undefined;
  const patch =
    patchFile === undefined
      ? undefined
      : await workspace?.reserve(patchFile).catch(async (error: unknown) => {
          await opened?.close();
          throw error;
        });

  async function run(
    session: Promptable,
    watchers: Pick<Task, "signal" | "onEvent">,
  ): Promise<TaskResult<Output>> {
    const running = { ...task, ...watchers };
    const progress: Progress<Output> = { turns: [], verdict: {} };
    const events = workspace && session.events;
    let before = workspace?.first;
    let checker: Checker | undefined;

    async function finish(): Promise<TaskResult<Output>> {
      const changes =
        workspace && before !== undefined
          ? await collectChanges(workspace, [before, await workspace.snapshot()], patch, running)
          : undefined;
      return withoutUndefined({
        ...(combineTurns(progress.turns) as TaskResult<Output>),
        engine: context.engine?.id,
        model: progress.turns.at(-1)?.model ?? session.model ?? context.engineOptions?.endpoint?.model,
        durationMs: Math.round(performance.now() - startedAt),
        attempts: progress.turns.length,
        ...progress.verdict,
        changes,
      });
    }

    for (const notice of notices) await notify(running, notice);
    const { signal } = running;
    try {
      if (!signal?.aborted) await session.start?.({ signal, outputSchema: validator?.jsonSchema });
    } catch (error) {
      if (!signal?.aborted) throw error;
    }
    if (signal?.aborted) return { ...(await finish()), outcome: "cancelled" };
    try {
      const after = events ? await waitForEarlierTurns(events, running) : 0;
      if (events) before = await workspace.snapshot({ fresh: true });
      checker = until === undefined ? undefined : await openChecker(until, running, context);
      const judges = { budget: new Budget(limits, nameOf), validator, check: checker?.run };
      await runAttempts(session, running, judges, progress);
      if (events) await warnOfOtherTurns(events, running, { after, ownTurns: progress.turns.length });
    } catch (error) {
      const partial = error instanceof TurnError ? error.partial : undefined;
      if (partial) progress.turns.push(partial);
      // The first failure is the one to report.
      const result = await finish().catch(() => partial);
      throw result ? new TurnError(asFailure(error), result) : error;
    } finally {
      await checker?.close();
    }
    return finish();
  }

  return {
    run,
    close: async () => opened?.close(),
  };
}

function checkBasics({ prompt, attempts = 1 }: Task, nameOf: (option: OptionName) => string): void {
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
