// Stores how a task ended. Each step can be repeated, so a kill between two of them loses nothing.
import { Masker, maskJson, messageOf, RollcallError } from "@rollcall/helpers";
import { toTaskError } from "../run/result.js";
import type { FileChange, Task, TaskResult } from "../types.js";
import { commitChanges } from "../workspace/commit.js";
import { findGit, git } from "../workspace/git.js";
import type { Workspace } from "../workspace/workspace.js";
import { leaveCheckout } from "./checkouts.js";
import { writeJson } from "./folder.js";
import type { OpenTask } from "./open-task.js";
import type { ChangeCount } from "./record.js";

interface Ending extends Pick<Task, "onEvent"> {
  /** Absent if the task's changes are not wanted, or cannot be known. */
  workspace?: Workspace;
  /** The credentials to hide in the stored result. */
  secrets?: string[];
}

/** Adds the changes and the branch to the result. If they cannot be had, the result has an `error`. */
export async function storeEnding<Output>(
  task: OpenTask,
  given: TaskResult<Output>,
  { workspace, secrets, onEvent }: Ending = {},
): Promise<TaskResult<Output>> {
  const { folder, record } = task;
  const { worktree, branch } = record.spec;
  const result = { ...given };
  const warn = (text: string) => onEvent?.({ type: "notice", level: "warning", text });
  const fail = (error: unknown) => {
    if (!result.error) Object.assign(result, { outcome: "error", error: toTaskError(error) });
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
      else await warn(text);
      return false;
    }
  }

  /** Stores and lists the changes since `before`, and writes the patch. Says whether they are stored. */
  async function storeChanges(workspace: Workspace, before: string): Promise<boolean> {
    const snapshot = workspace.snapshot();
    const saving = store(async () => {
      const after = await snapshot;
      if (task.isKept || branch !== undefined)
        await workspace.saveChanges(before, after, { path: folder.file("changes"), isStream: false });
    });
    try {
      const after = await snapshot.catch(() => workspace.snapshot());
      const [changes] = await Promise.all([
        workspace.changes(before, after),
        record.patch && workspace.writePatch(before, after, record.patch),
      ]);
      result.changes = changes;
      for (const { path } of changes.filter(({ tooLarge }) => record.patch && tooLarge))
        await warn(`The patch leaves out ${path}, which is over 100 MiB or cannot be read.`);
    } catch (error) {
      // A failure to store says more, so it comes first.
      await saving;
      if (record.patch || record.spec.changes) fail(error);
    }
    return saving;
  }

  if (workspace && record.start !== undefined && !(await storeChanges(workspace, record.start)))
    return result;
  const isCompleted = result.outcome === "completed";
  const owesBranch = isCompleted && branch !== undefined && Boolean(result.changes?.length);
  // Only a task that may go on in the user's folder needs its snapshots again.
  const start = worktree || isCompleted ? undefined : record.start;
  const isStored = await store(() =>
    writeResult(task, secrets ? mask(result, secrets) : result, { start, owesBranch }),
  );
  if (!isStored) return result;
  if (start === undefined) await folder.discard("workspace", "check", "check.json");
  if (task.isKept && !["cancelled", "error"].includes(result.outcome))
    leaveCheckout(task.setup.stateDir, folder.id);
  return owesBranch ? { ...result, ...(await makeBranch(task)) } : result;
}

/** `output`, paths and names are data, which a guess at what looks like a key must not alter. */
function mask({ output, changes, branch, ...rest }: TaskResult, secrets: string[]): TaskResult {
  const masked = maskJson(rest, new Masker(secrets, { keyShapes: true }));
  return { ...masked, output: maskJson(output, new Masker(secrets)), changes, branch };
}

async function writeResult(
  task: OpenTask,
  result: TaskResult,
  { start, owesBranch }: { start?: string; owesBranch?: boolean } = {},
): Promise<void> {
  await writeJson(task.folder.file("result.json"), result);
  const { outcome, attempts, durationMs, usage, cost } = result;
  const changes = result.changes && countChanges(result.changes);
  const ended = { at: new Date().toISOString(), outcome, changes, owesBranch: owesBranch || undefined };
  await task.save({ start, totals: { attempts, durationMs, usage, cost }, ended });
}

type Committed = Pick<Partial<TaskResult>, "branch" | "outcome" | "error">;

/** Commits a passing task's changes, and gives what that adds to its result. It can be repeated. */
export async function commitTask(
  file: string,
  { id, cwd, branch, prompt }: { id: string; cwd: string; branch: string; prompt: string },
): Promise<Committed> {
  const trailer = `Rollcall-Task: ${id}`;
  const [firstLine = ""] = prompt.trim().split("\n");
  const subject = firstLine.length > 72 ? `${Array.from(firstLine).slice(0, 71).join("")}…` : firstLine;
  const body = subject === prompt.trim() ? [] : [prompt.trim()];
  try {
    await commitChanges(file, { cwd, branch, message: [subject, ...body, trailer].join("\n\n") });
    return { branch };
  } catch (cause) {
    // The branch is ours if the process was killed just after it made it.
    const commit = await git(findGit(cwd), ["cat-file", "commit", `refs/heads/${branch}`]).catch(() => "");
    if (commit.includes(trailer)) return { branch };
    const { code, kind, message } = toTaskError(cause);
    const error = {
      // A batch tries again after a full disk, which it knows by the code.
      code: code === "write-failed" ? code : "branch-failed",
      kind,
      message: `The task passed, but got no branch. ${message}`,
      hint: `Its changes are stored: rollcall tasks apply ${id}`,
    };
    return { outcome: "error", error };
  }
}

/** Commits the stored changes, and stores what that adds to the result. */
export async function makeBranch(task: OpenTask): Promise<Committed> {
  const { folder, record } = task;
  const { branch = "", prompt } = record.spec;
  const cwd = record.repository ?? ".";
  const added = await commitTask(folder.file("changes"), { id: folder.id, cwd, branch, prompt });
  await writeResult(task, { ...folder.readResult(), ...added });
  return added;
}

export function countChanges(changes: readonly FileChange[]): ChangeCount {
  const total = (field: "added" | "removed") => changes.reduce((sum, change) => sum + change[field], 0);
  return { files: changes.length, added: total("added"), removed: total("removed") };
}
