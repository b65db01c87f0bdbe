import type { Comparison } from "./diff.js";
import {
  type Difference,
  type Entry,
  hasBytes,
  isFolder,
  isLink,
  isSame,
  isSameKind,
  isUnstored,
  toEntry,
} from "./entry.js";
import { findLost } from "./ignored.js";
import { idOf } from "./objects.js";
import { ancestorsOf, fromRawPath, type RawPath } from "./paths.js";
import type { Recording, Tree } from "./recorder.js";
import type { View } from "./view.js";
import { conflictError, Disk, writeBack } from "./write-back.js";

/** A path that was left as it is. */
export interface KeptPath {
  path: string;
  /**
   * `only-copy`: it may be an ignored file, or one from elsewhere, under a new name. `not-stored`: it is over 100 MiB,
   * or could not be read. `ignored`: git ignores it, so no snapshot has it. `blocked`: a kept path is in its way.
   */
  reason: "only-copy" | "not-stored" | "ignored" | "blocked" | (string & {});
}

/** Takes the work tree from the later side of the differences back to the earlier one. */
export async function undoDifferences(
  { tree, before, differences }: Comparison,
  after: Recording,
): Promise<KeptPath[]> {
  const disk = new Disk((tree.views[0] as View).state.root);
  const { vanished, edited } = findLost(disk, before.ignoredFiles, before.time);
  const overwrittenSizes = new Set(edited.map(([, size]) => size));

  // What the undo puts back is no loss, wherever the agent moved it.
  const returning = differences.flatMap(({ before: entry }) => (entry?.id === undefined ? [] : entry));
  const [ids, inodes] = [
    new Set(returning.map(({ id }) => id)),
    new Set(returning.map(({ inode }) => inode)),
  ];
  function mayBeOnlyCopy({ before: earlier, after: later }: Difference): boolean {
    if (!later || !hasBytes(later) || ids.has(later.id)) return false;
    const wasMovedHere = later.born <= before.time && !inodes.has(later.inode);
    const mayBeCopied = !hasBytes(earlier) && (vanished.length > 0 || overwrittenSizes.has(later.size));
    return wasMovedHere || mayBeCopied;
  }
  const reversed = differences.map(({ path, before: to, after: from }) => ({
    path,
    before: from,
    after: to,
  }));
  const kept = await move(
    tree,
    disk,
    reversed,
    new Set(differences.filter(mayBeOnlyCopy).map(({ path }) => path)),
  );

  const known = new Set(before.ignoredFiles.map(([path]) => path));
  const appeared = after.ignoredFiles.filter(([path]) => !known.has(path));
  const gitFolders = differences.flatMap(({ path, before: earlier }) =>
    !isFolder(earlier) && disk.namesIn(path).has(".git") ? `${path}/.git` : [],
  );
  const changed = new Set(differences.map(({ path }) => path));
  const lostGitFolders = tree.views.flatMap(({ state }) => {
    const folder = state.prefix.slice(0, -1);
    return changed.has(folder) && !disk.namesIn(folder).has(".git") ? `${folder}/.git` : [];
  });
  const untouched = new Set([
    ...[...vanished, ...edited, ...appeared].map(([path]) => path),
    ...gitFolders,
    ...lostGitFolders,
  ]);
  const outermost = [...untouched].filter(
    (path) => !ancestorsOf(path.replace(/\/$/, "")).some((folder) => untouched.has(`${folder}/`)),
  );
  return [...kept, ...outermost.map((path) => ({ path: fromRawPath(path), reason: "ignored" }))];
}

/** Takes the work tree from the earlier side of the differences to the later one. */
export function redoDifferences({
  tree,
  differences,
}: Pick<Comparison, "tree" | "differences">): Promise<KeptPath[]> {
  return move(tree, new Disk((tree.views[0] as View).state.root), differences, new Set());
}

async function move(
  { views, objects }: Tree,
  disk: Disk,
  differences: readonly Difference[],
  onlyCopies: ReadonlySet<RawPath>,
): Promise<KeptPath[]> {
  function isOnDisk(path: RawPath, entry: Entry | undefined): boolean {
    const found = disk.at(path);
    if (!found || !entry || !isSameKind(found, entry)) return !found && !entry;
    if (isFolder(entry)) return true;
    if (isUnstored(entry)) return isSame(entry, toEntry(found, 0));
    if (!isLink(entry) && (found.mode !== entry.mode || found.size !== entry.size)) return false;
    return idOf(objects.format, disk.bytesAt(path) as Buffer) === entry.id;
  }

  const open = differences.filter(({ path, after }) => isFolder(after) || !isOnDisk(path, after));
  const reasons = new Map<RawPath, KeptPath["reason"]>();
  for (const { path, before, after } of open) {
    if (isUnstored(before) || isUnstored(after)) reasons.set(path, "not-stored");
    else if (onlyCopies.has(path)) reasons.set(path, "only-copy");
  }
  const staying = new Set([...reasons.keys()].filter((path) => hasBytes(disk.at(path))));
  const holders = new Set([...staying].flatMap(ancestorsOf));
  for (const { path, after } of open) {
    const isBlocked =
      (holders.has(path) && hasBytes(after)) || ancestorsOf(path).some((up) => staying.has(up));
    if (isBlocked && !reasons.has(path)) reasons.set(path, "blocked");
  }

  const written = open.filter(({ path }) => !reasons.has(path));
  // A folder that has come or gone since holds no work of its own.
  const conflicts = written.filter(({ path, before, after }) => {
    const onlyFolders =
      !hasBytes(before) && !hasBytes(disk.at(path)) && (isFolder(before) || isFolder(after));
    return !onlyFolders && !isOnDisk(path, before) && (hasBytes(before) || after !== undefined);
  });
  if (conflicts.length > 0) throw conflictError(conflicts.map(({ path }) => path));
  const writes = written
    .filter(({ path, before, after }) => after !== undefined || isSameKind(disk.at(path), before))
    .map(({ path, after }) => ({ path, wanted: after }));
  await writeBack(disk, writes, (items) => objects.read((views[0] as View).without(), items));
  return [...reasons].map(([path, reason]) => ({ path: fromRawPath(path), reason }));
}
