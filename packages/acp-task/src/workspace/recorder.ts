import { readdirSync, readlinkSync } from "node:fs";
import { type Entry, hasBytes, isFile, isFolder, isLink, looksUntouched, toEntry } from "./entry.js";
import type { Objects } from "./objects.js";
import { ancestorsOf, codeOf, lookAt, onDisk, type RawPath } from "./paths.js";
import { idIn, isAttributesFile, modeIn, type View, viewOf } from "./view.js";
import { walkTree } from "./walk.js";

const maxStoredBytes = 100 * 1024 * 1024;
const maxIgnoredFiles = 20_000;

/** Git's index has whole seconds, so it can miss a change to a file that is newer than this. */
const indexTickMs = 2000;

/** Folders that tools fill by themselves. Files come and go in them all the time. */
export const generatedFolder: RegExp =
  /(^|\/)(node_modules|__pycache__|\.(venv|cache|turbo|next|gradle|tox|(pytest|mypy|ruff)_cache))\/$/;

/** A work tree at one moment. */
export interface Recording {
  time: number;
  entries: ReadonlyMap<RawPath, Entry>;
  /** The outermost paths that were left out. A folder has a final slash. */
  ignored: readonly RawPath[];
  /** The names inside the ignored folders, as far as they were listed. */
  insideIgnored: readonly RawPath[];
}

export interface Tree {
  /** The outermost repository comes first. */
  views: View[];
  objects: Objects;
  /** Our own folder, if it is inside the work tree, with a final slash. */
  ownFolder?: RawPath;
}

/**
 * Records a work tree for the first time. A file that git already has, byte for byte, is not read.
 * `openView` is asked about each folder that has a `.git`.
 */
export async function recordFirst(
  tree: Tree,
  openView: (folder: RawPath) => Promise<View | undefined>,
): Promise<Recording> {
  const [top] = tree.views as [View];
  const time = Date.now();
  const entries = new Map<RawPath, Entry>();
  const files = new Map<View, [RawPath, Entry][]>([[top, []]]);
  const topTouched = top.findTouched();
  topTouched.catch(() => {});
  await top.readIndex();
  const { ignored } = await walkTree(top, {
    async viewAt(folder) {
      const view = await (await openView(folder))?.readIndex();
      if (view) tree.views.push(view);
      if (view) files.set(view, []);
      return view;
    },
    isLeftOut: (path) => path === tree.ownFolder,
    visit(path, view) {
      const entry = entryAt(top.state.root, path, time);
      if (entry) entries.set(path, entry);
      if (entry && !isFolder(entry)) files.get(view)?.push([path, entry]);
      return isFolder(entry);
    },
  });
  for (const [view, found] of files) {
    await takeFromIndex(tree, view, found, await (view === top ? topTouched : view.findTouched()), time);
    await store(
      tree,
      entries,
      found.filter(([, { id }]) => id === undefined),
    );
  }
  return { time, entries, ignored, insideIgnored: listInside(tree, ignored) };
}

/** Gives the index's id to each file that git has not seen change, unless git may have converted it. */
async function takeFromIndex(
  { objects }: Tree,
  view: View,
  files: readonly [RawPath, Entry][],
  touched: ReadonlySet<RawPath>,
  time: number,
): Promise<void> {
  const clean = files.filter(([path, entry]) => {
    const line = view.indexed.get(path);
    // Any other letter marks a file that git does not look at, such as one that is assumed to be unchanged.
    if (line?.[0] !== "H" || touched.has(path) || entry.changed >= time) return false;
    if (modeIn(line) === "160000") return false;
    entry.id = idIn(line);
    if (entry.changed < time - indexTickMs) entry.watch = "index";
    return true;
  });
  if (clean.length === 0 || !(view.state.convertsAll || files.some(([path]) => isAttributesFile(path))))
    return;
  const [sizes, attributes] = await Promise.all([
    objects.sizesOf(
      view.context,
      clean.map(([, entry]) => entry),
    ),
    view.attributesOf(clean.map(([path]) => path)),
  ]);
  for (const [index, [path, entry]] of clean.entries()) {
    // Converting line ends changes the size. A filter or an encoding need not.
    const { filter, "working-tree-encoding": encoding } = attributes.get(path) ?? {};
    if (sizes[index] !== entry.size || (filter ?? encoding) !== undefined) entry.id = undefined;
  }
}

export interface History {
  last: Recording;
  /** Whether any recording so far had this path. It is then looked for, whatever git ignores now. */
  isKnown(this: void, path: RawPath): boolean;
  /** These stay ignored, so that an edit to `.gitignore` does not make them look new. */
  stillIgnored: ReadonlySet<RawPath>;
}

/** Records the work tree again. Only the files that were touched since the last time are read. */
export async function recordAgain(tree: Tree, { last, isKnown, stillIgnored }: History): Promise<Recording> {
  const [top] = tree.views as [View];
  const time = Date.now();
  const entries = new Map<RawPath, Entry>();
  const unread: [RawPath, Entry][] = [];
  const touched = new Map([[top, await top.findTouched()]]);
  const { ignored, unreadable } = await walkTree(top, {
    async viewAt(folder) {
      const view = tree.views.find(({ state }) => state.prefix === `${folder}/`);
      if (view) touched.set(view, await view.findTouched());
      return view;
    },
    isKnown,
    isLeftOut: (path) => path === tree.ownFolder || stillIgnored.has(path),
    visit(path, view) {
      const earlier = last.entries.get(path);
      if (earlier?.watch === "index" && !touched.get(view)?.has(path) && view.indexed.has(path)) {
        entries.set(path, earlier);
        return false;
      }
      const entry = entryAt(top.state.root, path, time);
      if (!entry) return false;
      const isAsBefore = isFolder(entry)
        ? earlier?.mode === entry.mode
        : earlier !== undefined && earlier.watch !== "bytes" && looksUntouched(earlier, entry);
      entries.set(path, earlier && isAsBefore ? earlier : entry);
      if (!isAsBefore && !isFolder(entry)) unread.push([path, entry]);
      return isFolder(entry);
    },
  });
  if (unreadable.length > 0) {
    // What cannot be seen has not been deleted.
    const hidden = new Set(unreadable);
    for (const [path, entry] of last.entries) {
      if (!entries.has(path) && ["", ...ancestorsOf(path), path].some((up) => hidden.has(up)))
        entries.set(path, entry);
    }
  }
  await store(tree, entries, unread);
  return { time, entries, ignored, insideIgnored: listInside(tree, ignored) };
}

/** Sockets, FIFOs and devices hold no work, and count as absent. */
function entryAt(root: string, path: RawPath, now: number): Entry | undefined {
  const stats = lookAt(onDisk(root, path));
  return stats && (hasBytes(stats) || isFolder(stats)) ? toEntry(stats, now) : undefined;
}

async function store(
  { views, objects }: Tree,
  entries: Map<RawPath, Entry>,
  files: readonly [RawPath, Entry][],
): Promise<void> {
  for (const [path, entry] of files) {
    const file = onDisk((views[0] as View).state.root, path);
    const line = viewOf(views, path).indexed.get(path);
    try {
      if (isLink(entry)) {
        const target = readlinkSync(file, "buffer");
        Object.assign(entry, { id: objects.add(target), size: target.length });
      } else if (isFile(entry) && (line !== undefined || entry.size <= maxStoredBytes)) {
        Object.assign(entry, await objects.addFile(file, line && idIn(line)));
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

/** Ignored files are not stored. Their names tell an undo whether one of them has vanished. */
function listInside({ views, ownFolder }: Tree, ignored: readonly RawPath[]): RawPath[] {
  const isListed = (path: RawPath) => path.endsWith("/") && path !== ownFolder && !generatedFolder.test(path);
  const folders = ignored.filter(isListed);
  const found: RawPath[] = [];
  for (const folder of folders) {
    if (found.length >= maxIgnoredFiles) break;
    try {
      const path = onDisk((views[0] as View).state.root, folder);
      for (const item of readdirSync(path, { encoding: "latin1", withFileTypes: true })) {
        const inner = folder + item.name + (item.isDirectory() ? "/" : "");
        if (found.length < maxIgnoredFiles) found.push(inner);
        if (isListed(inner)) folders.push(inner);
      }
    } catch {
      // It is gone already, or is not ours to read.
    }
  }
  return found;
}
