import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Setup } from "@rollcall/acp-host/setup";
import { createRuntime, type PendingRequest } from "@rollcall/acp-runtime";
import { abortError, messageOf, RollcallError, textAt, withoutUndefined } from "@rollcall/helpers";
import { finishInterruptedSwaps } from "../check/swap.js";
import { emptyResult } from "../run/result.js";
import { invalidOption, type TaskSpec } from "../spec.js";
import type { TaskResult } from "../types.js";
import { applyChanges } from "../workspace/apply.js";
import { findGit } from "../workspace/git.js";
import { idOf } from "../workspace/objects.js";
import { reopenWorkspace } from "../workspace/open.js";
import { findRepository } from "../workspace/repository.js";
import { withSavedChanges } from "../workspace/saved-changes.js";
import { Disk } from "../workspace/write-back.js";
import { makeBranch, storeEnding } from "./ending.js";
import { findTask, listTaskIds, TaskFolder } from "./folder.js";
import { type Following, followTask } from "./follow.js";
import { OpenTask } from "./open-task.js";
import { type Pruned, type PruneOptions, prune } from "./prune.js";
import { type ChangeCount, endingOf, type TaskRecord, type Totals } from "./record.js";

export interface TaskSummary extends Totals {
  id: string;
  /** `waiting` means that a request is open, and `interrupted` that its process died. */
  state: "running" | "waiting" | "ended" | "interrupted" | "unreadable" | (string & {});
  /** Set once it has ended. */
  outcome?: string;
  engine?: string;
  /** The start of its prompt. For a task that cannot be read, why not. */
  title: string;
  /** The user's folder, also for a task that works in a copy. */
  cwd?: string;
  createdAt: string;
  endedAt?: string;
  changes?: ChangeCount;
}

export interface StoredTask extends TaskSummary {
  /** Without what can hold a credential. */
  spec: TaskSpec;
  /** Its conversation, for `createRuntime({ stateDir })`. A task in a queue has none. */
  conversation?: { name: string; stateDir: string };
  pending: readonly PendingRequest[];
  result?: TaskResult;
}

/** The tasks that are kept in a state folder. The start of an id will do, if no other id starts so. */
export interface TaskReader {
  /** Newest first. */
  list(options?: { since?: Date }): Promise<TaskSummary[]>;
  get(id: string): Promise<StoredTask>;
  /** Gives the events of its latest run, and then what `runTask` would. The signal only ends the wait. */
  wait(id: string, options?: Pick<Following, "signal" | "onEvent">): Promise<TaskResult>;
  /** Resolves with the first of them that has ended, was interrupted, or needs an answer. */
  waitForAny(ids: readonly string[], options?: { signal?: AbortSignal }): Promise<StoredTask>;
  /** Its patch, for `git apply`. */
  diff(id: string): Promise<Buffer>;
  /** Applies its changes, all or nothing. Default `cwd`: the work tree that it began in. */
  apply(id: string, options?: { cwd?: string }): Promise<void>;
  /** Resolves once it has ended. An interrupted task ends with the changes that it had made. */
  cancel(id: string): Promise<StoredTask>;
  prune(options: PruneOptions): Promise<Pruned>;
}

const pollMs = 100;
const titleLength = 80;

export function readTasks(setup: Setup): TaskReader {
  const { stateDir } = setup;
  const find = (id: string) => findTask(stateDir, id);

  async function list({ since }: { since?: Date } = {}): Promise<TaskSummary[]> {
    const summaries: TaskSummary[] = [];
    for (const id of await listTaskIds(stateDir)) {
      try {
        summaries.push((await look(new TaskFolder(stateDir, id))).summary);
      } catch (error) {
        if (textAt(error, "code") === "task-not-found") continue;
        const title = messageOf(error);
        summaries.push({ id, state: "unreadable", title, createdAt: "", attempts: 0, durationMs: 0 });
      }
    }
    const earliest = since?.toISOString() ?? "";
    return summaries
      .filter(({ createdAt }) => createdAt >= earliest)
      .sort((a, b) => (a.createdAt < b.createdAt ? 1 : -1));
  }

  async function waitForAny(
    ids: readonly string[],
    { signal }: { signal?: AbortSignal } = {},
  ): Promise<StoredTask> {
    if (ids.length === 0) throw invalidOption("There is no task to wait for.");
    const folders = await Promise.all(ids.map(find));
    for (;;) {
      for (const folder of folders)
        if ((await look(folder)).summary.state !== "running") return describe(folder);
      if (signal?.aborted) throw abortError(signal, "The wait");
      await sleep(pollMs);
    }
  }

  /** Gives the file of its changes. Those of an interrupted task are still in its workspace. */
  async function changesOf(folder: TaskFolder): Promise<string> {
    if (!folder.read().ended) {
      const open = await OpenTask.open(setup, folder);
      try {
        const workspace = await reopen(open);
        const { start = "" } = open.record;
        const file = { path: folder.file("changes"), isStream: false };
        await workspace?.saveChanges(start, await workspace.snapshot(), file);
      } finally {
        await open.close();
      }
    }
    if (folder.has("changes")) return folder.file("changes");
    const hint = "Changes are known for a task whose agent started, in a git work tree on this machine.";
    throw new RollcallError("unsupported", `The task ${folder.id} has no changes stored`, { hint });
  }

  async function apply(id: string, { cwd }: { cwd?: string } = {}): Promise<void> {
    const folder = await find(id);
    const file = await changesOf(folder);
    const { repository, spec } = folder.read();
    await applyTask(file, { id: folder.id, cwd: cwd ?? repository }).catch((error: RollcallError) => {
      if (error.code !== "conflict" || spec.worktree || cwd !== undefined) throw error;
      const hint = "The task worked in this folder, so there should be nothing to apply.";
      throw new RollcallError(error.code, error.message, { hint });
    });
  }

  async function cancel(id: string): Promise<StoredTask> {
    const folder = await find(id);
    for (;;) {
      const { state } = await folder.look();
      if (state === "ended") return describe(folder);
      if (state === "interrupted") await endInterrupted(setup, folder);
      else folder.tell("cancel");
      await sleep(pollMs);
    }
  }

  return {
    list,
    get: async (id) => describe(await find(id)),
    wait: async (id, options = {}) => followTask(await find(id), options),
    waitForAny,
    diff: async (id) => withSavedChanges(await changesOf(await find(id)), (saved) => saved.readPatch()),
    apply,
    cancel,
    prune: (options) => prune(stateDir, options),
  };
}

/** Applies a task's stored changes. It tells changes that are there already from a conflict with newer work. */
export async function applyTask(
  file: string,
  { id, cwd = "." }: { id: string; cwd?: string },
): Promise<void> {
  await applyChanges(file, { cwd }).catch(async (error: RollcallError) => {
    if (error.code !== "conflict") throw error;
    const disk = new Disk((await findRepository(findGit(resolve(cwd)), "A patch")).root);
    const isApplied = await withSavedChanges(file, async ({ format, differences }) =>
      differences.every(({ path, after }) => {
        const bytes = disk.bytesAt(path);
        return (bytes && idOf(format, bytes)) === after?.id;
      }),
    );
    if (!isApplied) throw error;
    throw new RollcallError(
      "conflict",
      `The changes of the task ${id} are already there, so nothing was changed`,
    );
  });
}

async function look(
  folder: TaskFolder,
): Promise<{ summary: TaskSummary; record: TaskRecord; pending: readonly PendingRequest[] }> {
  const { record, state } = await folder.look();
  const pending = state === "running" ? await openRequestsOf(folder, record) : [];
  const { id, engine, spec, createdAt, totals } = record;
  const ended = endingOf(record);
  const summary = withoutUndefined({
    id,
    state: pending.length > 0 ? "waiting" : state,
    outcome: ended?.outcome,
    engine,
    title: spec.prompt.trim().slice(0, titleLength).replace(/\s+/g, " "),
    cwd: spec.cwd ?? record.repository,
    createdAt,
    endedAt: ended?.at,
    ...totals,
    changes: ended?.changes,
  });
  return { summary, record, pending };
}

async function openRequestsOf(folder: TaskFolder, record: TaskRecord): Promise<readonly PendingRequest[]> {
  const { name, stateDir } = folder.conversation(record);
  const runtime = createRuntime({ stateDir });
  const status = await runtime.status(name).catch(() => undefined);
  return status?.task?.id === folder.id ? status.pending : [];
}

async function describe(folder: TaskFolder): Promise<StoredTask> {
  const { summary, record, pending } = await look(folder);
  const result = summary.state === "ended" ? folder.readResult() : undefined;
  return { ...summary, spec: record.spec, conversation: folder.conversation(record), pending, result };
}

/** The workspace of a task that was interrupted, as its agent left it. */
async function reopen({ folder, record, setup }: OpenTask) {
  if (record.start === undefined) return undefined;
  const workspace = await reopenWorkspace(folder.file("workspace"));
  await finishInterruptedSwaps(workspace.cwd, setup.stateDir);
  return workspace;
}

async function endInterrupted(setup: Setup, folder: TaskFolder): Promise<void> {
  const open = await OpenTask.open(setup, folder).catch((error: unknown) => {
    if (textAt(error, "code") !== "task-busy") throw error;
  });
  if (!open) return;
  try {
    const { id, engine, base, totals, ended, spec } = open.record;
    if (ended?.owesBranch) await makeBranch(open);
    if (ended) return;
    // A copy holds the only copy of its work, so it is never given up unread.
    const workspace = spec.worktree ? await reopen(open) : await reopen(open).catch(() => undefined);
    const { error } = await storeEnding(
      open,
      { ...emptyResult(), id, engine, base, ...totals },
      { workspace },
    );
    if (folder.read().ended) return;
    const { code = "storage-failed", message = `The task ${id} cannot be stored` } = error ?? {};
    throw new RollcallError(code, message, error);
  } finally {
    await open.close();
  }
}
