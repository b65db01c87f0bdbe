// Which tasks work in the user's own checkouts. Each has a note here until it has ended in order.
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { findGit } from "../workspace/git.js";
import { reopenWorkspace } from "../workspace/open.js";
import { findRepository } from "../workspace/repository.js";
import { TaskFolder } from "./folder.js";
import type { TaskRecord } from "./record.js";

const notesIn = (stateDir: string) => join(stateDir, "tasks", "in-checkouts");

function readNotes(stateDir: string): { folder: TaskFolder; root: string }[] {
  try {
    const folder = notesIn(stateDir);
    return readdirSync(folder).flatMap((id) => {
      try {
        return { folder: new TaskFolder(stateDir, id), root: readFileSync(join(folder, id), "utf8") };
      } catch {
        return [];
      }
    });
  } catch {
    return [];
  }
}

/** Notes that a task works in `root`. Gives the ids of the others that do, and tells each of them. */
export async function enterCheckout(stateDir: string, id: string, root: string): Promise<string[]> {
  mkdirSync(notesIn(stateDir), { recursive: true, mode: 0o700 });
  writeFileSync(join(notesIn(stateDir), id), root, { mode: 0o600 });
  const others: string[] = [];
  for (const { folder } of readNotes(stateDir).filter(
    (note) => note.root === root && note.folder.id !== id,
  )) {
    if (await folder.isRunning()) {
      folder.tell("overlap");
      others.push(folder.id);
    } else leaveCheckout(stateDir, folder.id);
  }
  return others;
}

export function leaveCheckout(stateDir: string, id: string): void {
  rmSync(join(notesIn(stateDir), id), { force: true });
}

/**
 * The same task as this one, if it was cut short in this checkout and its work is still there.
 * A new task would take that work for the user's own, and leave it out of its patch and its verdict.
 */
export async function findUnfinishedTwin(
  stateDir: string,
  wanted: Pick<TaskRecord, "spec"> & { session?: string },
): Promise<TaskFolder | undefined> {
  const asJson = (value: unknown): unknown => JSON.parse(JSON.stringify(value));
  for (const { folder } of readNotes(stateDir)) {
    try {
      const { spec, conversation, start } = folder.read();
      const isSame = conversation?.name === wanted.session && isDeepStrictEqual(spec, asJson(wanted.spec));
      if (!isSame || start === undefined) continue;
      const lock = await folder.lock();
      if (await hasWorkLeft(folder, start).finally(() => lock.release())) return folder;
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
