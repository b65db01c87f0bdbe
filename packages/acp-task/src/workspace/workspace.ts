import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { RollcallError } from "@rollcall/helpers";
import type { FileChange } from "../types.js";
import { applyChanges } from "./apply.js";
import { type Comparison, listChanges, makePatch } from "./diff.js";
import { type Difference, type Entry, hasBytes, isFolder, isLink, isUnstored } from "./entry.js";
import { type OutputFile, reserveFile, writeWhole } from "./output-file.js";
import { ancestorsOf, fromRawPath, listPaths, pathInside, type RawPath, toRawPath } from "./paths.js";
import { entryIn, filesIn, type Tree } from "./recorder.js";
import { writeChanges } from "./saved-changes.js";
import { firstId, type SnapshotId, type Snapshots } from "./snapshots.js";
import { type KeptPath, redoDifferences, undoDifferences } from "./undo.js";
import type { View } from "./view.js";

/** What an undo or a redo did. */
export interface Rewrite {
  /** The changes that were taken back, or made again. */
  changes: FileChange[];
  kept: KeptPath[];
}

/** The user's folder or a copy of it, and its snapshots. All paths in changes and patches start at `root`. */
export interface Workspace {
  /** The top of the work tree. */
  readonly root: string;
  /** Where an agent is to work. */
  readonly cwd: string;
  /** The top of the work tree that this is a copy of. Absent for the user's own folder. */
  readonly original: string | undefined;
  /** The commit that was checked out at the start. Absent if there was none yet. */
  readonly base: string | undefined;
  /** To lay over the variables of an agent or a check, so that none leads back to the original. */
  readonly env: Readonly<Record<string, string | undefined>>;
  /** The snapshot that was taken when the workspace was made. */
  readonly first: SnapshotId;
  /** What git ignored at the start stays ignored. `fresh` makes this snapshot the new start, as for a new turn. */
  snapshot(options?: { fresh?: boolean }): Promise<SnapshotId>;
  changes(before: SnapshotId, after: SnapshotId): Promise<FileChange[]>;
  /** The files and links that differ. It is much cheaper than `changes`, and finds no renames. */
  changedPaths(before: SnapshotId, after: SnapshotId): string[];
  /** A patch for `git apply`. */
  patch(before: SnapshotId, after: SnapshotId): Promise<Buffer>;
  /** Checks that a file can be written, and settles where it is. From then on it is left out of the changes. */
  reserve(file: string | OutputFile): Promise<OutputFile>;
  /** Writes the whole patch, or leaves the old file. */
  writePatch(before: SnapshotId, after: SnapshotId, file: string | OutputFile): Promise<void>;
  /** Writes only what changed, for `applyChanges` and `commitChanges`, which need no workspace. */
  saveChanges(before: SnapshotId, after: SnapshotId, file: string | OutputFile): Promise<void>;
  /** Applies the changes to another work tree, as `applyChanges` does. Default: the original. */
  apply(before: SnapshotId, after: SnapshotId, options?: { cwd?: string }): Promise<void>;
  /** Takes the changes back. If one of the files has changed since, it fails with the code `conflict`. */
  undo(before: SnapshotId, after: SnapshotId): Promise<Rewrite>;
  /** Reverses an undo. */
  redo(before: SnapshotId, after: SnapshotId): Promise<Rewrite>;
  /** The paths of a snapshot's files and links, and the outermost ignored ones, in which a folder ends with a slash. */
  list(snapshot: SnapshotId): { files: string[]; ignored: string[] };
  /** A file's bytes or a link's target, and its mode as `stat` gives it. Absent if the snapshot does not hold it. */
  readFile(snapshot: SnapshotId, path: string): Promise<{ bytes: Buffer; mode: number } | undefined>;
  /**
   * Makes these files and folders as a snapshot has them, whatever they are now, and removes those that it lacks.
   * Resolves with a snapshot from just before, with which a second call reverses it.
   */
  restore(snapshot: SnapshotId, paths: readonly string[]): Promise<SnapshotId>;
  /** Removes the snapshots and any copy, unless they are in a `folder` of the caller's. */
  close(): Promise<void>;
  /** Removes the snapshots and any copy, wherever they are. The user's own folder is never removed. */
  remove(): Promise<void>;
}

/** What is stored of a workspace, apart from its snapshots. */
export interface Description extends Pick<Workspace, "root" | "cwd" | "original" | "base" | "env"> {
  /** Paths whose changes are not reported. */
  except: RawPath[];
  /** For the links that were pointed into the copy: each new target, and what it was. */
  linkTargets: [RawPath, RawPath][];
}

export interface Home {
  path: string;
  isKept: boolean;
  remove(this: void): Promise<void>;
}

export function createWorkspace(
  description: Description,
  tree: Tree,
  snapshots: Snapshots,
  home: Home,
): Workspace {
  const { root, cwd, original, base, env } = description;
  const except = new Set(description.except);
  const linkTargets = new Map(description.linkTargets);
  const read = (entries: readonly Entry[]) => tree.objects.read((tree.views[0] as View).without(), entries);

  function compare(before: SnapshotId, after: SnapshotId): Comparison {
    const differences = snapshots.differences(before, after).filter(({ path }) => !except.has(path));
    return { tree, before: snapshots.get(before), differences };
  }

  /** The changes as the original would have them, where no link points into the copy. */
  async function compareForExport(before: SnapshotId, after: SnapshotId): Promise<Comparison> {
    const comparison = compare(before, after);
    if (original === undefined) return comparison;
    const links = comparison.differences
      .flatMap((sides) => [sides.before, sides.after])
      .filter(isLink) as Entry[];
    const exported = new Map<Entry | undefined, Entry>();
    for await (const [entry, bytes] of read(links)) {
      const target = bytes.toString("latin1");
      const inside =
        `${target}/`.startsWith(`${toRawPath(root)}/`) &&
        toRawPath(original) + target.slice(toRawPath(root).length);
      const outer = linkTargets.get(target) ?? inside;
      if (outer)
        exported.set(entry, {
          ...entry,
          id: tree.objects.add(Buffer.from(outer, "latin1")),
          size: outer.length,
        });
    }
    const differences = comparison.differences.map((sides) => ({
      path: sides.path,
      before: exported.get(sides.before) ?? sides.before,
      after: exported.get(sides.after) ?? sides.after,
    }));
    return { ...comparison, differences };
  }

  async function reserve(file: string | OutputFile): Promise<OutputFile> {
    const reserved = typeof file === "string" ? await reserveFile(file, root) : file;
    const inside = pathInside(root, reserved.path);
    if (inside !== undefined) except.add(toRawPath(inside));
    return reserved;
  }

  async function saveChanges(
    before: SnapshotId,
    after: SnapshotId,
    file: string | OutputFile,
  ): Promise<void> {
    await writeWhole(await reserve(file), async (fd) =>
      writeChanges(await compareForExport(before, after), base, fd),
    );
  }

  /** The changes are listed first, so that nothing can fail once the files are written. */
  async function rewrite(comparison: Comparison, move: () => Promise<KeptPath[]>): Promise<Rewrite> {
    const all = await listChanges(comparison);
    const kept = await move();
    const paths = new Set(kept.map(({ path }) => path));
    return { changes: all.filter(({ path }) => !paths.has(path)), kept };
  }

  return {
    root,
    cwd,
    original,
    base,
    env,
    first: firstId,
    snapshot: ({ fresh = false } = {}) => snapshots.take(fresh),
    changes: async (before, after) => listChanges(compare(before, after)),
    changedPaths: (before, after) =>
      compare(before, after).differences.flatMap((sides) =>
        hasBytes(sides.before) || hasBytes(sides.after) ? fromRawPath(sides.path) : [],
      ),
    patch: async (before, after) => makePatch(await compareForExport(before, after)),
    reserve,
    async writePatch(before, after, file) {
      await writeWhole(await reserve(file), async (fd) =>
        makePatch(await compareForExport(before, after), fd),
      );
    },
    saveChanges,
    async apply(before, after, { cwd: target = original } = {}) {
      if (target === undefined) {
        throw new RollcallError("invalid-option", "This workspace is no copy, so `apply` needs a `cwd`.");
      }
      const path = join(home.path, randomUUID());
      await saveChanges(before, after, { path, isStream: false });
      await applyChanges(path, { cwd: target }).finally(() => rm(path));
    },
    async undo(before, after) {
      const comparison = compare(before, after);
      return rewrite(comparison, () => undoDifferences(comparison, snapshots.get(after)));
    },
    async redo(before, after) {
      const comparison = compare(before, after);
      return rewrite(comparison, () => redoDifferences(comparison));
    },
    list(snapshot) {
      const recording = snapshots.get(snapshot);
      return {
        files: filesIn(tree, recording).map(fromRawPath).sort(),
        ignored: recording.ignored.map(fromRawPath).sort(),
      };
    },
    async readFile(snapshot, path) {
      const entry = entryIn(tree, snapshots.get(snapshot), toRawPath(path));
      for await (const [{ mode }, bytes] of read(entry?.id === undefined ? [] : [entry]))
        return { bytes, mode };
      return undefined;
    },
    async restore(snapshot, paths) {
      const now = await snapshots.take(false);
      const differences = choose(snapshots.differences(now, snapshot), paths.map(toRawPath));
      const unstored = differences.filter(({ before, after }) => isUnstored(before) || isUnstored(after));
      if (unstored.length > 0) {
        const names = listPaths(unstored.map(({ path }) => path));
        throw new RollcallError(
          "unsupported",
          `These are too large to store, so nothing was changed: ${names}`,
        );
      }
      await redoDifferences({ tree, differences });
      return now;
    },
    close: async () => (home.isKept ? undefined : home.remove()),
    remove: home.remove,
  };
}

/** The differences at or under these paths, and those that open or close the way to them. */
function choose(differences: readonly Difference[], paths: readonly RawPath[]): Difference[] {
  const chosen = new Set(paths.map((path) => path.replace(/\/$/, "")));
  const onTheWay = new Set([...chosen].flatMap(ancestorsOf));
  const swapped = differences.filter(
    ({ path, before, after }) => onTheWay.has(path) && isFolder(before) !== isFolder(after),
  );
  // A folder can give way to a file or a link only with all that it holds.
  for (const { path, after } of swapped) if (hasBytes(after)) chosen.add(path);
  const ways = new Set(swapped);
  return differences.filter(
    (difference) => ways.has(difference) || ancestorsOf(`${difference.path}/`).some((up) => chosen.has(up)),
  );
}
