// Reads the work tree itself, for what git does not show.
import {
  type Dirent,
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  type Stats,
} from "node:fs";
import { join, posix } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cacheFolders, generatedFolders } from "./conventions.js";
import type { Content } from "./swap.js";

/** The time of a task, in milliseconds of the clock. */
export interface Period {
  since: number;
  /** When each run of the check started and ended. What the check writes is not the agent's work. */
  checkRuns: [number, number][];
}

/** No program can set the time of a file's last change of status. */
export function isAgentsWork({ ctimeMs, mtimeMs }: Stats, { since, checkRuns }: Period): boolean {
  return (
    ctimeMs >= since && !checkRuns.some(([from, to]) => ctimeMs > from && Math.max(ctimeMs, mtimeMs) < to)
  );
}

/** Files get their times from a clock that lags by up to 10 ms. After this wait, any new time is later than `time`. */
export async function waitUntilPast(time: number): Promise<void> {
  const left = time + 11 - Date.now();
  if (left > 0) await sleep(left);
}

/** Nothing if the folder is gone, or cannot be read. */
export function entriesIn(folder: string): Dirent[] {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/** Follows no link, so a path behind one does not exist. */
export function statInside(root: string, path: string): Stats | undefined {
  const stat = (end?: number) => lstatSync(join(root, path.slice(0, end)), { throwIfNoEntry: false });
  return [...path.matchAll(/\//g)].every(({ index }) => stat(index)?.isDirectory()) ? stat() : undefined;
}

/** A folder, a pipe or a device reads as an empty file that nobody may open. */
export function readInside(root: string, path: string): Content | undefined {
  const [file, stat] = [join(root, path), statInside(root, path)];
  if (!stat) return undefined;
  if (stat.isSymbolicLink()) return { bytes: readlinkSync(file, "buffer"), mode: 0o777, isLink: true };
  return stat.isFile()
    ? { bytes: readFileSync(file), mode: stat.mode & 0o777 }
    : { bytes: Buffer.alloc(0), mode: 0 };
}

export interface Survey {
  /** Ignored files, outside caches and installed packages. */
  files: string[];
  /** Each `node_modules` and each Python environment, ignored or not. */
  dependencies: string[];
}

/** A folder of data can be huge. Files of the check lie near its top, if there are any. */
const mostEntries = 2000;

/**
 * `ignored` is as git lists it, where a folder ends with a slash. Packages are also looked for in and above `near`.
 * `searchesWhole` picks the folders that are searched to the end.
 */
export function surveyIgnored(
  root: string,
  ignored: readonly string[],
  near: readonly string[],
  searchesWhole: (folder: string) => boolean,
): Survey {
  const files: string[] = [];
  const isEnvironment = (folder: string) => existsSync(join(root, folder, "pyvenv.cfg"));
  const parents = new Set(
    near.flatMap((folder) => [...`${folder}/`.matchAll(/^|\//g)].map(({ index }) => folder.slice(0, index))),
  );
  const dependencies = new Set([
    ...[...parents]
      .map((folder) => posix.join(folder, "node_modules"))
      .filter((path) => existsSync(join(root, path))),
    ...[...parents]
      .flatMap((folder) => [".venv", "venv", "env"].map((name) => posix.join(folder, name)))
      .filter(isEnvironment),
    ...ignored.filter((path) => path.endsWith("/pyvenv.cfg")).map((path) => posix.dirname(path)),
  ]);

  for (const entry of ignored) {
    if (isBelow(dependencies, entry) || isInCache(entry)) continue;
    if (!entry.endsWith("/")) {
      files.push(entry);
      continue;
    }
    const folders = [entry.slice(0, -1)];
    let left = searchesWhole(entry) ? Number.POSITIVE_INFINITY : mostEntries;
    for (const folder of folders) {
      const name = posix.basename(folder);
      if (name === "node_modules" || isEnvironment(folder)) dependencies.add(folder);
      else if (!cacheFolders.test(name) && !generatedFolders.test(name)) {
        for (const inner of entriesIn(join(root, folder))) {
          (inner.isDirectory() ? folders : files).push(`${folder}/${inner.name}`);
          left--;
        }
      }
      if (left <= 0) break;
    }
  }
  return { files, dependencies: [...dependencies] };
}

export function isInCache(path: string): boolean {
  return path.split("/").some((name) => cacheFolders.test(name));
}

/** Whether the path is one of these, or is inside one. */
export function isBelow(folders: ReadonlySet<string>, path: string): boolean {
  return [...`${path}/`.matchAll(/\//g)].some(({ index }) => folders.has(path.slice(0, index)));
}
