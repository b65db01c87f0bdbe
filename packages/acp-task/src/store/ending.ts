// Stores how a task ended. Each step can be repeated, so a kill between two of them loses nothing.
import { type Notice, RollcallError } from "@rollcall/acp-client";
import { asFailure } from "@rollcall/acp-client/internal";
import { type Masker, maskJson, messageOf } from "@rollcall/helpers";
import type { FileChange, Task, TaskResult } from "../types.js";
import { commitChanges } from "../workspace/commit.js";
import { findGit, git } from "../workspace/git.js";
import type { OutputFile } from "../workspace/output-file.js";
import type { SnapshotId } from "../workspace/snapshots.js";
import type { Workspace } from "../workspace/workspace.js";
import { leaveCheckout } from "./checkouts.js";
import { readResult } from "./follow.js";
import type { OpenTask } from "./open-task.js";
import type { ChangeCount, TaskRecord } from "./record.js";

export interface Ending<Output> {
  result: TaskResult<Output>;
  /** Absent if the task's changes are not wanted, or cannot be known. */
  workspace: Workspace | undefined;
  /** Hide credentials in a text, and in `output`, where only those that are known for sure may be touched. */
  maskers?: { guessing: Masker; sure: Masker };
  onEvent: Task["onEvent"];
}

/** Adds the changes and the branch to the result. If they cannot be had, the result has an `error`. */
export async function storeEnding<Output>(
  task: OpenTask,
  ending: Ending<Output>,
): Promise<TaskResult<Output>> {
  const { folder, record } = task;
  const { workspace, onEvent } = ending;
  const { worktree, branch } = record.spec;
  const result = { ...ending.result };
  const tell = (notice: Notice) => onEvent?.({ type: "notice", ...notice });
  const fail = (error: unknown) => {
    if (!result.error) Object.assign(result, { outcome: "error", error: asFailure(error).toJSON() });
  };
  /** A copy is the only place that has its changes, so it stays until they are stored. */
  async function store(write: () => Promise<unknown>): Promise<boolean> {
    try {
      await write();
      return true;
    } catch (cause) {
      const text = `The result of the task ${folder.id} could not be stored: ${messageOf(cause)}`;
      const hint = `Its copy stays in ${workspace?.root}. To try again: rollcall tasks resume ${folder.id}`;
      if (worktree || branch !== undefined)
        fail(new RollcallError("storage-failed", text, { cause, hint: worktree ? hint : undefined }));
      else await tell({ level: "warning", text });
      return false;
    }
  }

  let isStored = true;
  if (workspace && record.start !== undefined) {
    const before = record.start;
    const taken = workspace.snapshot();
    const saving = store(async () => {
      const after = await taken;
      if (task.isKept || branch !== undefined)
        await workspace.saveChanges(before, after, { path: folder.file("changes"), isStream: false });
    });
    try {
      const after = await taken.catch(() => workspace.snapshot());
      result.changes = await collectChanges(workspace, [before, after], record.patch, { onEvent });
    } catch (error) {
      // A failure to store says more, so it comes first.
      await saving;
      if (record.patch || record.spec.changes) fail(error);
    }
    isStored = await saving;
  }
  const owesBranch =
    isStored && branch !== undefined && result.outcome === "completed" && Boolean(result.changes?.length);
  // Only a task that may go on in the user's folder needs its snapshots again.
  const start = worktree || result.outcome === "completed" ? undefined : record.start;
  if (isStored)
    isStored = await store(() => writeResult(task, result, ending.maskers, { start, owesBranch }));
  if (!isStored) return result;
  if (start === undefined) await folder.discard("workspace", "check", "check.json");
  if (task.isKept && !["cancelled", "error"].includes(result.outcome))
    leaveCheckout(task.setup.stateDir, folder.id);
  return owesBranch ? { ...result, ...(await makeBranch(task)) } : result;
}

async function writeResult(
  task: OpenTask,
  { output, ...result }: TaskResult,
  maskers: Ending<unknown>["maskers"],
  { start, owesBranch }: { start: TaskRecord["start"]; owesBranch: boolean },
): Promise<void> {
  const masked = maskers
    ? { ...maskJson(result, maskers.guessing), output: maskJson(output, maskers.sure) }
    : { ...result, output };
  // Paths and names are data too.
  await task.folder.writeJson("result.json", { ...masked, changes: result.changes, branch: result.branch });
  const { outcome, attempts, durationMs, usage, cost, changes } = result;
  const at = new Date().toISOString();
  const ended = {
    at,
    outcome,
    changes: changes && countChanges(changes),
    owesBranch: owesBranch || undefined,
  };
  await task.save({ start, totals: { attempts, durationMs, usage, cost }, ended });
}

type Committed = Pick<Partial<TaskResult>, "branch" | "outcome" | "error">;

/** Commits a passing task's changes, and gives what that adds to its result. It can be repeated. */
export function commitTask(
  file: string,
  { id, cwd, branch, prompt }: { id: string; cwd: string; branch: string; prompt: string },
): Promise<Committed> {
  const trailer = `Rollcall-Task: ${id}`;
  const [firstLine = ""] = prompt.trim().split("\n");
  const subject = firstLine.length > 72 ? `${Array.from(firstLine).slice(0, 71).join("")}…` : firstLine;
  const body = subject === prompt.trim() ? [] : [prompt.trim()];
  return commitChanges(file, {
    cwd,
    branch,
    message: [subject, ...body, trailer].join("\n\n"),
  }).then(
    () => ({ branch }),
    async (cause: unknown) => {
      // The branch is ours if the process was killed just after it made it.
      const message = await git(findGit(cwd), ["cat-file", "commit", `refs/heads/${branch}`]).catch(() => "");
      if (message.includes(trailer)) return { branch };
      const { code, kind, message: why } = asFailure(cause);
      // A batch tries again after a full disk, which it knows by the code.
      const error = new RollcallError(
        code === "write-failed" ? code : "branch-failed",
        `The task passed, but got no branch. ${why}`,
        { kind, hint: `Its changes are stored: rollcall tasks apply ${id}` },
      );
      return { outcome: "error", error: error.toJSON() };
    },
  );
}

/** Commits the stored changes, and stores what that adds to the result. */
export async function makeBranch(task: OpenTask): Promise<Committed> {
  const { folder, record } = task;
  const { branch = "", prompt } = record.spec;
  const cwd = record.repository ?? ".";
  const added = await commitTask(folder.file("changes"), { id: folder.id, cwd, branch, prompt });
  await writeResult(task, { ...readResult(folder), ...added }, undefined, {
    start: undefined,
    owesBranch: false,
  });
  return added;
}

export function countChanges(changes: readonly FileChange[]): ChangeCount {
  const total = (field: "added" | "removed") => changes.reduce((sum, change) => sum + change[field], 0);
  return { files: changes.length, added: total("added"), removed: total("removed") };
}

/** Lists what changed since `before`, and writes the patch if one is wanted. */
async function collectChanges(
  workspace: Workspace,
  [before, after]: readonly [SnapshotId, SnapshotId],
  patchFile: OutputFile | undefined,
  { onEvent }: Pick<Task, "onEvent">,
): Promise<FileChange[]> {
  const [changes] = await Promise.all([
    workspace.changes(before, after),
    patchFile && workspace.writePatch(before, after, patchFile),
  ]);
  for (const { path } of changes.filter(({ tooLarge }) => patchFile && tooLarge)) {
    const text = `The patch leaves out ${path}, which is over 100 MiB or cannot be read.`;
    await onEvent?.({ type: "notice", level: "warning", text });
  }
  return changes;
}
