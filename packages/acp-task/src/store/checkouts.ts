// Which tasks work in the user's own checkouts. Each has a note here until it has ended in order.

import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Setup } from "@rollcall/acp-host/setup";
import type { TaskOptions } from "../spec.js";
import { findGit } from "../workspace/git.js";
import { reopenWorkspace } from "../workspace/open.js";
import { findRepository } from "../workspace/repository.js";
import { TaskFolder } from "./folder.js";
import { toStoredSpec } from "./stored-spec.js";

const notesIn = (stateDir: string) => join(stateDir, "tasks", "in-checkouts");

/** Each note is named by a task's id, and holds the top of its work tree. */
async function readNotes(stateDir: string): Promise<{ folder: TaskFolder; root: string | undefined }[]> {
  const ids = await readdir(notesIn(stateDir)).catch(() => []);
  const rootOf = (id: string) => readFile(join(notesIn(stateDir), id), "utf8").catch(() => undefined);
  return Promise.all(
    ids.map(async (id) => ({ folder: new TaskFolder(stateDir, id), root: await rootOf(id) })),
  );
}

/** Notes that a task works in `root`. Says whether others do too, and tells each of them. */
export async function enterCheckout(stateDir: string, id: string, root: string): Promise<boolean> {
  mkdirSync(notesIn(stateDir), { recursive: true, mode: 0o700 });
  writeFileSync(join(notesIn(stateDir), id), root, { mode: 0o600 });
  let hasOthers = false;
  for (const { folder, root: itsRoot } of await readNotes(stateDir)) {
    if (itsRoot !== root || folder.id === id) continue;
    if (await folder.isRunning()) {
      folder.tell("overlap");
      hasOthers = true;
    } else leaveCheckout(stateDir, folder.id);
  }
  return hasOthers;
}

export function leaveCheckout(stateDir: string, id: string): void {
  rmSync(join(notesIn(stateDir), id), { force: true });
}

/**
 * The same task as this one, if it was cut short in this checkout and its work is still there.
 * A new task would take that work for the user's own, and leave it out of its patch and its verdict.
 */
export async function findUnfinishedTwin(
  setup: Setup,
  options: TaskOptions,
): Promise<TaskFolder | undefined> {
  const { keep, detach, worktree, session } = options;
  if (!(keep || detach) || worktree || typeof session === "object") return undefined;
  let wanted: unknown;
  for (const { folder } of await readNotes(setup.stateDir)) {
    wanted ??= JSON.parse(JSON.stringify(toStoredSpec(options, setup).spec));
    try {
      const { spec, conversation, start } = folder.read();
      if (start === undefined || conversation?.name !== session || !isDeepStrictEqual(spec, wanted)) continue;
      if (await folder.whileLocked(() => hasWorkLeft(folder, start))) return folder;
    } catch {
      // It is running, or it cannot be resumed.
    }
  }
  return undefined;
}

async function hasWorkLeft(folder: TaskFolder, start: string): Promise<boolean> {
  const workspace = await reopenWorkspace(folder.file("workspace"));
  const { head } = await findRepository(findGit(workspace.root), "A task");
  return head === workspace.base && workspace.changedPaths(start, await workspace.snapshot()).length > 0;
}
