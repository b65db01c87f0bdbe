import { existsSync } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { createRuntime } from "@rollcall/acp-runtime";
import { textAt } from "@rollcall/helpers";
import { type BatchFolder, listBatchFolders } from "../batch/folder.js";
import { invalidOption } from "../spec.js";
import { removeTree } from "../workspace/copy/files.js";
import { leaveCheckout } from "./checkouts.js";
import { listTaskIds, TaskFolder } from "./folder.js";
import { endingOf } from "./record.js";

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
/** A task that is in use, or that cannot be read, is left alone. */
const codesToSkip = new Set<unknown>(["task-busy", "task-too-new", "task-damaged", "task-not-found"]);

type Kind = Exclude<keyof Pruned, "batches">;

export async function prune(stateDir: string, options: PruneOptions): Promise<Pruned> {
  if (!(options.olderThanMs >= 0)) throw invalidOption("`olderThanMs` must be a number, zero or more.");
  const pruned: Pruned = { tasks: [], batches: [], leftovers: [], interrupted: [] };
  const spared = new Set<string>();
  for (const batch of await listBatchFolders(stateDir)) {
    const staying = await pruneBatch(batch, stateDir, options);
    if (staying) for (const id of staying) spared.add(id);
    else pruned.batches.push(batch.name);
  }
  for (const id of await listTaskIds(stateDir)) {
    const folder = new TaskFolder(stateDir, id);
    const kind = await pruneTask(folder, spared.has(id), options).catch((error: unknown) => {
      if (!codesToSkip.has(textAt(error, "code"))) throw error;
    });
    if (kind) pruned[kind].push(kind === "leftovers" ? folder.path : id);
  }
  const pathsIn = async (name: string) =>
    (await readdir(join(stateDir, name)).catch(() => [])).map((entry) => join(stateDir, name, entry));
  // A swap with a journal holds files that must be put back, and `kept` may be the only copy of a user's edit.
  const holdsWork = (swap: string) => ["journal.json", "kept"].some((name) => existsSync(join(swap, name)));
  const swaps = (await pathsIn("swaps")).filter((swap) => !holdsWork(swap));
  for (const path of [...(await pathsIn("patches")), ...swaps]) {
    if (!(await isLeftover(path, options))) continue;
    pruned.leftovers.push(path);
    if (!options.dryRun) await removeTree(path);
  }
  return pruned;
}

/** A batch that had lost some of its tasks would run them again. So if it stays, this gives their ids. */
async function pruneBatch(
  batch: BatchFolder,
  stateDir: string,
  options: PruneOptions,
): Promise<string[] | undefined> {
  const lock = await batch.lock().catch(() => undefined);
  try {
    const record = await batch.read().catch(() => undefined);
    if (!record) return await batch.idsInText();
    const ids = [...record.tasks, ...record.earlier].map(({ id }) => id);
    if (!lock || !isOld(record.startedAt, options)) return ids;
    for (const task of ids.map((id) => new TaskFolder(stateDir, id)))
      if (task.has("task.json") && (await judge(task, options).catch(() => undefined)) !== "tasks")
        return ids;
    if (!options.dryRun) await batch.remove();
    return undefined;
  } finally {
    await lock?.release();
  }
}

/** Gives the list of `Pruned` that the folder belongs in, if any. */
async function pruneTask(
  folder: TaskFolder,
  isSpared: boolean,
  options: PruneOptions,
): Promise<Kind | undefined> {
  if (await folder.isRunning()) return undefined;
  const kind = await judge(folder, options);
  if (kind === "tasks" && isSpared) return undefined;
  if (kind === undefined || kind === "interrupted" || options.dryRun) return kind;
  return folder.whileLocked(async () => {
    // It may have been resumed, and have ended again, since it was judged.
    if (folder.has("task.json") && (await judge(folder, options)) !== kind) return undefined;
    await folder.remove();
    leaveCheckout(folder.stateDir, folder.id);
    return kind;
  });
}

async function judge(folder: TaskFolder, options: PruneOptions): Promise<Kind | undefined> {
  if (!folder.has("task.json")) return (await isLeftover(folder.path, options)) ? "leftovers" : undefined;
  const record = folder.read();
  const ended = endingOf(record);
  if (!isOld(ended?.at ?? record.createdAt, options)) return undefined;
  if (!ended) return "interrupted";
  // Its conversation may be in use, as by a chat.
  const runtime = createRuntime({ stateDir: folder.path });
  const conversation = await runtime.status(folder.id).catch(() => undefined);
  return conversation?.pid === undefined ? "tasks" : undefined;
}

function isOld(time: string, { olderThanMs }: PruneOptions): boolean {
  return Date.parse(time) <= Date.now() - olderThanMs;
}

async function isLeftover(path: string, { olderThanMs }: PruneOptions): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined);
  return stats !== undefined && stats.mtimeMs <= Date.now() - Math.max(olderThanMs, youngestLeftoverMs);
}
