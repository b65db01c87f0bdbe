import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { createRuntime } from "@rollcall/acp-runtime";
import { textAt } from "@rollcall/helpers";
import { type BatchFolder, listBatchFolders } from "../batch/folder.js";
import { removeTree } from "../workspace/copy/files.js";
import { leaveCheckout } from "./checkouts.js";
import { listTaskIds, TaskFolder } from "./folder.js";

export interface PruneOptions {
  olderThanMs: number;
  /** Only says what would go. */
  dryRun?: boolean;
}

export interface Pruned {
  /** The ids of the tasks that were removed. */
  tasks: string[];
  /** The names of the batches that were removed. A batch keeps all of its tasks until every one of them is old. */
  batches: string[];
  /** The paths of patches, and of what killed commands left. */
  leftovers: string[];
  /** Old tasks that were interrupted. They may hold the only copy of their work, so they stay until they are cancelled. */
  interrupted: string[];
}

/** A command that has just made a folder has not locked it yet. */
const youngestLeftoverMs = 10_000;

export async function prune(
  stateDir: string,
  { olderThanMs, dryRun = false }: PruneOptions,
): Promise<Pruned> {
  if (!(olderThanMs >= 0))
    throw new RollcallError("invalid-option", "`olderThanMs` must be a number, zero or more.");
  const pruned: Pruned = { tasks: [], batches: [], leftovers: [], interrupted: [] };
  const isOld = (time: number, ms = olderThanMs) => time <= Date.now() - ms;
  const isLeftover = (path: string) =>
    stat(path).then(
      ({ mtimeMs }) => isOld(mtimeMs, Math.max(olderThanMs, youngestLeftoverMs)),
      () => false,
    );

  async function judge(folder: TaskFolder): Promise<keyof Pruned | undefined> {
    if (!folder.has("task.json")) return undefined;
    const { ended, createdAt } = folder.read();
    if (!ended || ended.owesBranch) return isOld(Date.parse(createdAt)) ? "interrupted" : undefined;
    // Its conversation may be in use, as by a chat.
    const conversation = await createRuntime({ stateDir: folder.path })
      .status(folder.id)
      .catch(() => undefined);
    return isOld(Date.parse(ended.at)) && conversation?.pid === undefined ? "tasks" : undefined;
  }

  /** A batch that had lost some of its tasks would run them again. Gives the ids of those that must stay. */
  async function pruneBatch(batch: BatchFolder): Promise<string[]> {
    const lock = await batch.lock().catch(() => undefined);
    try {
      const record = await batch.read().catch(() => undefined);
      if (!record) return await batch.idsInText();
      const ids = [...record.tasks, ...record.earlier].map(({ id }) => id);
      if (!lock || !isOld(Date.parse(record.startedAt))) return ids;
      for (const task of ids.map((id) => new TaskFolder(stateDir, id)))
        if (task.has("task.json") && (await judge(task).catch(() => undefined)) !== "tasks") return ids;
      if (!dryRun) await batch.remove();
      pruned.batches.push(batch.name);
      return [];
    } finally {
      await lock?.release();
    }
  }

  const spared = new Set<string>();
  for (const batch of await listBatchFolders(stateDir))
    for (const id of await pruneBatch(batch)) spared.add(id);
  for (const id of await listTaskIds(stateDir)) {
    const folder = new TaskFolder(stateDir, id);
    try {
      if (await folder.isRunning()) continue;
      const kind = folder.has("task.json")
        ? await judge(folder)
        : (await isLeftover(folder.path))
          ? "leftovers"
          : undefined;
      if (kind === "tasks" && spared.has(id)) continue;
      if (kind && kind !== "interrupted" && !dryRun) {
        const lock = await folder.lock();
        // It may have been resumed, and have ended again, since it was judged.
        const isStill = kind === "leftovers" ? !folder.has("task.json") : (await judge(folder)) === kind;
        await (isStill ? folder.remove() : Promise.resolve()).finally(() => lock.release());
        if (!isStill) continue;
        leaveCheckout(stateDir, id);
      }
      if (kind) pruned[kind].push(kind === "leftovers" ? folder.path : id);
    } catch (error) {
      // What cannot be read is not ours to judge.
      if (
        !["task-busy", "task-too-new", "task-damaged", "task-not-found"].includes(textAt(error, "code") ?? "")
      )
        throw error;
    }
  }
  const pathsIn = async (name: string) =>
    (await readdir(join(stateDir, name)).catch(() => [])).map((entry) => join(stateDir, name, entry));
  // A swap with a journal still holds files that must be put back.
  const swaps = (await pathsIn("swaps")).filter((path) => !existsSync(join(path, "journal.json")));
  for (const path of [...(await pathsIn("patches")), ...swaps]) {
    if (!(await isLeftover(path))) continue;
    if (!dryRun) await removeTree(path);
    pruned.leftovers.push(path);
  }
  return pruned;
}
