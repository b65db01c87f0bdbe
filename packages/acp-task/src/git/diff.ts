import type { FileChange } from "../types.js";
import { fromRawPath, git, type RawPath, splitEntries, toRawPath } from "./git.js";
import type { ObjectStore } from "./object-store.js";
import type { Recording } from "./recorder.js";
import type { Entry } from "./scan.js";

/** One repository at two moments. */
export interface Comparison {
  store: ObjectStore;
  /** Its path from the top of the outermost repository, with a final slash. Empty for that one. */
  prefix: string;
  before: Recording;
  after: Recording;
  /** Paths from the top of this repository that are not to be reported. */
  except: readonly string[];
}

const statuses: Readonly<Record<string, FileChange["status"]>> = { A: "added", D: "deleted", R: "renamed" };

/** Lists the changes, and adds them to the patch in `patchFile` if there is one. */
export async function diffRecordings(comparison: Comparison, patchFile?: string): Promise<FileChange[]> {
  const { store, prefix, before, after, except } = comparison;
  const largePaths = new Set([...before.largeFiles.keys(), ...after.largeFiles.keys()]);
  const leftOut = new Set([...largePaths, ...except.map(toRawPath)]);
  const entryIn = ({ files }: Recording, path: RawPath): Entry | undefined =>
    files.has(path) ? files.get(path) : (before.indexed.get(path) ?? after.indexed.get(path));
  const changed = [...new Set([...before.files.keys(), ...after.files.keys()])].filter(
    (path) => !leftOut.has(path) && entryIn(before, path) !== entryIn(after, path),
  );
  const largeChanges = [...largePaths].flatMap((path) => describeLargeFile(comparison, path));
  if (changed.length === 0) return largeChanges;

  const trees = await Promise.all(
    [before, after].map((recording) =>
      store.writeTree(changed.map((path) => [path, entryIn(recording, path)])),
    ),
  );
  const diffTrees = (flags: string[], appendTo?: string) =>
    git(store.newContext(), ["diff-tree", "-r", ...flags, ...trees], { appendTo });
  if (patchFile !== undefined) {
    // Git leaves the prefix out of the lines that describe a rename.
    const renames = prefix === "" ? "-M" : "--no-renames";
    await diffTrees(
      ["--patch", "--binary", renames, `--src-prefix=a/${prefix}`, `--dst-prefix=b/${prefix}`],
      patchFile,
    );
  }
  return [...readChanges(await diffTrees(["-z", "-M", "--raw", "--numstat"]), prefix), ...largeChanges];
}

/** First comes each file's status and path, and then each file's line counts, in the same order. */
function readChanges(output: string, prefix: string): FileChange[] {
  const entries = splitEntries(output).values();
  const nextPath = () => prefix + fromRawPath(entries.next().value ?? "");
  const changes: FileChange[] = [];
  let counted = 0;
  for (const entry of entries) {
    if (entry.startsWith(":")) {
      const status = statuses[entry.split(" ")[4]?.[0] ?? ""] ?? "modified";
      const renamed = status === "renamed" && { oldPath: nextPath() };
      changes.push({ path: nextPath(), status, added: 0, removed: 0, ...renamed });
      continue;
    }
    const change = changes[counted++] as FileChange;
    const [added, removed] = entry.split("\t");
    Object.assign(
      change,
      added === "-" ? { binary: true } : { added: Number(added), removed: Number(removed) },
    );
    if (change.status !== "renamed") continue;
    // The counts of a rename are followed by its two paths again.
    entries.next();
    entries.next();
  }
  return changes;
}

function describeLargeFile({ before, after, prefix }: Comparison, path: RawPath): FileChange[] {
  if (before.largeFiles.get(path) === after.largeFiles.get(path)) return [];
  const status = !before.files.has(path) ? "added" : after.files.has(path) ? "modified" : "deleted";
  return [{ path: prefix + fromRawPath(path), status, added: 0, removed: 0, tooLarge: true }];
}
