import { existsSync, lstatSync } from "node:fs";
import { join } from "node:path";
import { fromRawPath, git, onDisk, type RawPath, splitEntries } from "./git.js";
import { ObjectStore } from "./object-store.js";
import { copyIndex, type Repository } from "./repository.js";
import { type Entry, findFlaggedFiles, findSubmodules, isAmong, type Scan, scanWorkTree } from "./scan.js";

const maxStoredBytes = 100 * 1024 * 1024;

/**
 * One repository at one moment, as its difference from the index that it had at the start. So apart from the scan,
 * the work grows with the changes and not with the repository.
 */
export interface Recording {
  /** A deleted file has no entry. */
  files: ReadonlyMap<RawPath, Entry | undefined>;
  /** What that index has for those files. */
  indexed: ReadonlyMap<RawPath, Entry>;
  /** Untracked files that are too large to store, each with its size and time. */
  largeFiles: ReadonlyMap<RawPath, string>;
}

export interface Recorder {
  store: ObjectStore;
  first: Recording;
  /** What git ignored at the start. It stays ignored, so that an edit to `.gitignore` does not make it look new. */
  ignored: ReadonlySet<RawPath>;
  /** Submodules and other repositories inside this one. Each needs a recorder of its own. */
  innerRepositories: readonly RawPath[];
  record(): Promise<Recording>;
}

/** All that it writes goes to `folder`, so the repository itself is only read. */
export async function startRecorder(repository: Repository, folder: string): Promise<Recorder> {
  const { root } = repository;
  const store = await ObjectStore.create(repository, folder);
  const start = store.newContext();
  await copyIndex(repository, start.indexFile);
  const exists = (path: RawPath) => existsSync(onDisk(root, path));

  let [scan, flagged, submodules] = await Promise.all([
    scanWorkTree(start),
    findFlaggedFiles(start),
    findSubmodules(start),
  ]);
  // A flagged file that is absent lies outside a sparse checkout.
  flagged = flagged.filter(exists);
  if (flagged.length > 0) {
    for (const flag of ["--no-assume-unchanged", "--no-skip-worktree"]) {
      await git(start, ["update-index", flag, "-z", "--stdin"], { lines: flagged });
    }
    scan = await scanWorkTree(start);
  }
  const innerRepositories = [...new Set([...scan.repositories, ...submodules])].filter((path) =>
    exists(`${path}.git`),
  );
  const leftOut = new Set([...scan.ignored, ...innerRepositories]);

  /** The files of a repository that the agent made count as ordinary new files. */
  async function listNewFiles(paths: readonly RawPath[]): Promise<RawPath[]> {
    const wanted = paths.filter((path) => !isAmong(leftOut, path));
    const lists = wanted.map(async (path) => {
      if (!path.endsWith("/")) return [path];
      const inside = store.newContext(join(root, fromRawPath(path)));
      const listing = await git(inside, ["ls-files", "-z", "--others", "--exclude-standard"]);
      return listNewFiles(splitEntries(listing).map((name) => path + name));
    });
    return (await Promise.all(lists)).flat();
  }

  async function storeScan({
    modified,
    deleted,
    indexed,
    untracked,
    repositories,
  }: Scan): Promise<Recording> {
    const added = await listNewFiles([...untracked, ...repositories]);
    const largeFiles = findLargeFiles(root, added);
    const stored = await store.addFiles(
      [...modified, ...added.filter((path) => !largeFiles.has(path))],
      indexed,
    );
    const files = new Map([...deleted, ...modified, ...added].map((path) => [path, stored.get(path)]));
    return { files, indexed, largeFiles };
  }

  return {
    store,
    first: await storeScan(scan),
    ignored: new Set(scan.ignored),
    innerRepositories,
    record: async () => storeScan(await scanWorkTree(store.newContext(root, start.indexFile))),
  };
}

function findLargeFiles(root: string, paths: readonly RawPath[]): Map<RawPath, string> {
  const largeFiles = new Map<RawPath, string>();
  for (const path of paths) {
    const file = lstatSync(onDisk(root, path), { throwIfNoEntry: false });
    if (file && file.size > maxStoredBytes) largeFiles.set(path, `${file.size} ${file.mtimeMs}`);
  }
  return largeFiles;
}
