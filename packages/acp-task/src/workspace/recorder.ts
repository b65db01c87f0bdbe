import { readlinkSync, type Stats } from "node:fs";
import { type Entry, hasBytes, isFile, isFolder, isLink, looksUntouched, toEntry } from "./entry.js";
import { type IgnoredFiles, noteIgnored } from "./ignored.js";
import { lookAhead } from "./look-ahead.js";
import type { Objects } from "./objects.js";
import { ancestorsOf, codeOf, lookAt, onDisk, parentOf, type RawPath } from "./paths.js";
import { isAttributesFile, type View, viewOf } from "./view.js";
import { type Guide, walkTree } from "./walk.js";

const maxStoredBytes = 100 * 1024 * 1024;
const smallRepositoryFiles = 5000;
/** With fewer files, the walk is over before a second thread has started. */
const largeRepositoryFiles = 20_000;
/** Reading this many files, each of at most this size, is quicker than starting git to ask about them. */
const quickToRead = { files: 200, bytes: 64 * 1024 };

/** Git compares whole seconds, so it can miss a change to a file that is newer than this. */
const indexTickMs = 2000;

/** A work tree at one moment. */
export interface Recording {
  time: number;
  /** All but the files that are as the index says, and were so at the start. Null is for one of those that is gone. */
  entries: ReadonlyMap<RawPath, Entry | null>;
  /** The outermost paths that were left out. A folder has a final slash. */
  ignored: readonly RawPath[];
  ignoredFiles: IgnoredFiles;
}

export interface Tree {
  /** The outermost repository comes first. */
  views: View[];
  objects: Objects;
  /** Our own folder, if it is inside the work tree, with a final slash. */
  ownFolder?: RawPath;
}

type Entries = Map<RawPath, Entry | null>;

export function entryIn(
  { views }: Tree,
  { entries }: Pick<Recording, "entries">,
  path: RawPath,
): Entry | undefined {
  if (entries.has(path)) return entries.get(path) ?? undefined;
  const { indexed } = viewOf(views, path);
  return indexed.entryAt(indexed.rowOf(path));
}

export function filesIn({ views }: Tree, { entries }: Recording): RawPath[] {
  const clean = views.flatMap(({ indexed }) => indexed.cleanRows().map((row) => indexed.pathAt(row)));
  const others = [...entries].flatMap(([path, entry]) => (entry && hasBytes(entry) ? path : []));
  return [...clean.filter((path) => !entries.has(path)), ...others];
}

/**
 * Records a work tree for the first time. A file that git already has, byte for byte, is not read.
 * `openView` is asked about each folder that has a `.git`. The files of a copy were just written, and are in memory.
 */
export async function recordFirst(
  tree: Tree,
  openView: (folder: RawPath) => Promise<View | undefined>,
  { isCopy }: { isCopy: boolean },
): Promise<Recording> {
  const [top] = tree.views as [View];
  const time = Date.now();
  const entries: Entries = new Map();
  const newFiles: [RawPath, Entry][] = [];
  await top.readIndex();
  const ahead =
    top.indexed.size >= largeRepositoryFiles ? await lookAhead(top.state.root, top.indexed) : undefined;
  const guide: Guide = {
    async viewAt(folder) {
      const view = await (await openView(folder))?.readIndex();
      if (view) tree.views.push(view);
      return view;
    },
    isLeftOut: (path) => path === tree.ownFolder,
    visit(path, view, row) {
      const { indexed, state } = view;
      // Git keeps no permissions, so every file must be looked at once.
      const found = (view === top && ahead?.take(row)) || lookAtWork(top.state.root, path);
      if (!found) return false;
      const isRead = isCopy && indexed.size <= quickToRead.files && found.size <= quickToRead.bytes;
      if (!isRead && state.keepsObjects && indexed.vouchesFor(row, found)) {
        indexed.markClean(row, found);
        if (found.ctimeMs < time - indexTickMs) return false;
      }
      const entry = toEntry(found, time);
      entries.set(path, entry);
      if (!isFolder(entry)) newFiles.push([path, entry]);
      return isFolder(entry);
    },
  };
  const { ignored } = await walkTree(top, guide).finally(() => ahead?.stop());
  await takeIdsFromIndex(tree, entries, newFiles);
  await store(
    tree,
    entries,
    newFiles.filter(([, { id }]) => id === undefined),
  );
  return toRecording(tree, time, entries, ignored);
}

/** Settles which files have the bytes that git has. `newFiles` are the files and links among the entries. */
async function takeIdsFromIndex(tree: Tree, entries: Entries, newFiles: [RawPath, Entry][]): Promise<void> {
  const hasRules = newFiles.some(([path]) => isAttributesFile(path));
  for (const view of tree.views) {
    const { indexed } = view;
    const converts = hasRules || view.state.convertsAll || indexed.mayHaveAttributesFile();
    for (const path of await findConverted(tree, view, converts)) {
      const row = indexed.rowOf(path);
      const entry = indexed.entryAt(row);
      if (entry) indexed.unmark(row);
      if (!entry || entries.has(path)) continue;
      entry.id = undefined;
      entries.set(path, entry);
      newFiles.push([path, entry]);
    }
  }
  for (const [path, entry] of newFiles) {
    // One that changed a moment ago takes its id from the index, but is watched by us.
    const { indexed } = viewOf(tree.views, path);
    const row = indexed.rowOf(path);
    entry.id = indexed.entryAt(row)?.id;
    if (row >= 0) indexed.unmark(row);
  }
}

/** The files that git calls unchanged although their bytes may not be those that it has. */
async function findConverted({ objects }: Tree, view: View, converts: boolean): Promise<RawPath[]> {
  // A checkout may have been made under other settings. In a small repository it costs little to rule that out.
  const rows = converts || view.indexed.size <= smallRepositoryFiles ? view.indexed.cleanRows() : [];
  if (rows.length === 0) return [];
  const entries = rows.map((row) => view.indexed.entryAt(row) as Entry);
  const paths = rows.map((row) => view.indexed.pathAt(row));
  const [sizes, attributes] = await Promise.all([
    objects.sizesOf(view.context, entries),
    converts ? view.attributesOf(paths) : undefined,
  ]);
  return paths.filter((path, index) => {
    // Converting line ends changes the size. A filter or an encoding need not.
    const { filter, "working-tree-encoding": encoding } = attributes?.get(path) ?? {};
    return sizes[index] !== entries[index]?.size || (filter ?? encoding) !== undefined;
  });
}

/** Lets git work while we walk. Its failure is reported when it is awaited. */
function inBackground<Result>(work: Promise<Result>): Promise<Result> {
  work.catch(() => {});
  return work;
}

export interface History {
  last: Recording;
  /** Whether any recording so far had this path. It is then looked for, whatever git ignores now. */
  isKnown(this: void, path: RawPath): boolean;
  /** These stay ignored, so that an edit to `.gitignore` does not make them look new. */
  stillIgnored: ReadonlySet<RawPath>;
}

/** Records the work tree again. Only the files that were touched since the last time are read. */
export async function recordAgain(
  tree: Tree,
  history: History,
  suspects?: ReadonlySet<RawPath>,
): Promise<Recording> {
  const { last, isKnown, stillIgnored } = history;
  const { views } = tree;
  const [top] = views as [View];
  const time = Date.now();
  const entries: Entries = new Map();
  const unread: [RawPath, Entry][] = [];
  const touchedIn = (view: View) => (view.indexed.hasCleanRows() ? [inBackground(view.findTouched())] : []);
  const touched = touchedIn(top);
  const seen = new Map(views.map((view) => [view, new Uint8Array(view.indexed.size)]));

  function look(path: RawPath): boolean {
    const found = lookAtWork(top.state.root, path);
    if (!found) return false;
    const [earlier, entry] = [entryIn(tree, last, path), toEntry(found, time)];
    const isAsBefore =
      earlier && (isFolder(entry) ? earlier.mode === entry.mode : looksUntouched(earlier, entry));
    entries.set(path, isAsBefore ? earlier : entry);
    if (!isAsBefore && !isFolder(entry)) unread.push([path, entry]);
    return isFolder(entry);
  }

  const { ignored, unreadable } = await walkTree(top, {
    viewAt(folder) {
      const view = views.find(({ state }) => state.prefix === `${folder}/`);
      if (view) touched.push(...touchedIn(view));
      return view;
    },
    isKnown: (path) => isKnown(path) || entryIn(tree, { entries }, path) !== undefined,
    isLeftOut: (path) => path === tree.ownFolder || stillIgnored.has(path),
    visit(path, view, row) {
      if (!view.indexed.isClean(row) || suspects?.has(path)) return look(path);
      (seen.get(view) as Uint8Array)[row] = 1;
      return false;
    },
  });
  const hidden = new Set(unreadable);
  const isHidden = (path: RawPath) =>
    hidden.size > 0 && ["", ...ancestorsOf(path), path].some((up) => hidden.has(up));
  const paths = (await Promise.all(touched)).flatMap((some) => [...some]);
  for (const path of paths) {
    const view = viewOf(views, path);
    const [rows, row] = [seen.get(view) as Uint8Array, view.indexed.rowOf(path)];
    if (!rows[row]) continue;
    rows[row] = 0;
    // The walk took it for the file that it was, and so has not been inside.
    if (look(path)) return recordAgain(tree, history, new Set([...paths, ...(suspects ?? [])]));
  }
  for (const path of unreadable) {
    const folder = entries.has(path) ? path : parentOf(path);
    const entry = entries.get(folder);
    if (entry && isFolder(entry)) entries.set(folder, { ...entry, isClosed: true });
  }
  // What cannot be seen has not been deleted.
  for (const [path, entry] of last.entries)
    if (isHidden(path) && !entries.has(path)) entries.set(path, entry);
  await store(tree, entries, unread);
  for (const [{ indexed }, rows] of seen) {
    for (let row = rows.indexOf(0); row >= 0; row = rows.indexOf(0, row + 1)) {
      const path = indexed.pathAt(row);
      if (indexed.isClean(row) && !entries.has(path) && !isHidden(path)) entries.set(path, null);
    }
  }
  return toRecording(tree, time, entries, ignored);
}

/** Sockets, FIFOs and devices hold no work, and count as absent. */
function lookAtWork(root: string, path: RawPath): Stats | undefined {
  const found = lookAt(onDisk(root, path));
  return hasBytes(found) || isFolder(found) ? found : undefined;
}

async function store(
  { views, objects }: Tree,
  entries: Entries,
  files: readonly [RawPath, Entry][],
): Promise<void> {
  for (const [path, entry] of files) {
    const file = onDisk((views[0] as View).state.root, path);
    const { indexed, state } = viewOf(views, path);
    const id = indexed.get(path)?.id;
    try {
      if (isLink(entry)) {
        const target = readlinkSync(file, "buffer");
        Object.assign(entry, { id: objects.add(target), size: target.length });
      } else if (isFile(entry) && (id !== undefined || entry.size <= maxStoredBytes)) {
        Object.assign(entry, await objects.addFile(file, state.keepsObjects ? id : undefined));
      }
    } catch (error) {
      const failedPath = (error as NodeJS.ErrnoException).path;
      if (failedPath !== undefined && failedPath !== file.toString()) throw error;
      // It was removed or replaced a moment ago. A file that may not be read stays, without an id.
      if (/^(ENOENT|ENOTDIR|ELOOP|EINVAL)$/.test(codeOf(error) ?? "")) entries.delete(path);
      else if (!/^(EACCES|EPERM|EBUSY)$/.test(codeOf(error) ?? "")) throw error;
    }
  }
}

function toRecording(
  { views, ownFolder }: Tree,
  time: number,
  entries: Entries,
  ignored: RawPath[],
): Recording {
  const ignoredFiles = noteIgnored(
    (views[0] as View).state.root,
    ignored.filter((path) => path !== ownFolder),
  );
  return { time, entries, ignored, ignoredFiles };
}
