import { readdirSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { stopIfAborted } from "./git.js";
import { codeOf, lookAt, onDisk, type RawPath } from "./paths.js";
import type { View } from "./view.js";

export interface Guide {
  /** Gives the view of a folder that has a `.git`, or nothing if it is to be walked like any other. */
  viewAt(folder: RawPath): Promise<View | undefined> | View | undefined;
  /** Such a path is visited whatever the ignore rules say. So is one that is in the index. */
  isKnown?(path: RawPath): boolean;
  /** Such a path counts as ignored whatever the rules say. A folder has a final slash. */
  isLeftOut(path: RawPath): boolean;
  /** `row` is its place in the view's index, or -1. Returns whether the path is a folder to go into. */
  visit(path: RawPath, view: View, row: number): boolean;
}

export interface Walked {
  /** Each is the outermost path that is ignored. A folder has a final slash. */
  ignored: RawPath[];
  /** What could not be looked at. */
  unreadable: RawPath[];
}

const namesBetweenPauses = 5000;

/** Visits what is on the disk under a work tree, and follows no link. Git only says which new names are ignored. */
export async function walkTree(top: View, guide: Guide): Promise<Walked> {
  const { root } = top.state;
  const walked: Walked = { ignored: [], unreadable: [] };
  const folders: [RawPath, View][] = [["", top]];
  let sincePause = 0;

  function attempt<Result>(path: RawPath, look: () => Result): Result | undefined {
    try {
      return look();
    } catch (error) {
      const code = codeOf(error) ?? "";
      if (/^(EACCES|EPERM|ENAMETOOLONG)$/.test(code)) walked.unreadable.push(path);
      else if (code !== "ENOENT" && code !== "ENOTDIR") throw error;
      return undefined;
    }
  }

  function visit(path: RawPath, view: View, row = -1): void {
    if (attempt(path, () => guide.visit(path, view, row))) folders.push([path, view]);
  }

  while (folders.length > 0) {
    const unknown = new Map<View, { path: RawPath; marked: RawPath }[]>();
    for (let next = folders.pop(); next; next = folders.pop()) {
      const [folder, outer] = next;
      const names = attempt(folder, () => readdirSync(onDisk(root, folder), "latin1")) ?? [];
      const view = (folder !== "" && names.includes(".git") && (await guide.viewAt(folder))) || outer;
      const start = folder === "" ? "" : `${folder}/`;
      for (const name of names) {
        if (name.length === 4 && name.toLowerCase() === ".git") continue;
        const path = start + name;
        const row = view.indexed.rowIn(start, name);
        if (row >= 0 || guide.isKnown?.(path) || view.indexed.hasFolder(path)) {
          visit(path, view, row);
          continue;
        }
        const marked = attempt(path, () => lookAt(onDisk(root, path)))?.isDirectory() ? `${path}/` : path;
        if (guide.isLeftOut(marked)) walked.ignored.push(marked);
        else (unknown.get(view) ?? unknown.set(view, []).get(view))?.push({ path, marked });
      }
      sincePause += names.length;
      if (sincePause < namesBetweenPauses) continue;
      sincePause = 0;
      await setImmediate();
      stopIfAborted(top.context.signal);
    }
    for (const [view, found] of unknown) {
      const ignored = await view.findIgnored(found.map(({ path }) => path));
      for (const { path, marked } of found) {
        if (ignored.has(path)) walked.ignored.push(marked);
        else visit(path, view);
      }
    }
  }
  return walked;
}
