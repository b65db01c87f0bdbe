import { constants, type Stats } from "node:fs";
import type { RawPath } from "./paths.js";

/** What writing a file, a link or a folder back needs to know of it. */
export interface Content {
  /** The kind and the permissions, as `stat` gives them. */
  mode: number;
  size: number;
  /** Git's id for the bytes that were on the disk. A folder has none, nor has a file that could not be stored. */
  id?: string;
}

/** A file, a link or a folder in a snapshot. */
export interface Entry extends Content {
  inode: number;
  /** When it last changed in any way, when its bytes last did, and when it was created. */
  changed: number;
  modified: number;
  born: number;
  /** Whether it had only just changed, so that its times may not show another change. */
  isRacy: boolean;
  /** Set for a folder that could not be listed, so that changes inside it are not known. */
  isClosed?: boolean;
}

/** One path at two moments. */
export interface Difference<Side extends Content = Entry> {
  path: RawPath;
  before?: Side;
  after?: Side;
}

const kindOf = (content: Pick<Content, "mode"> | undefined) => (content?.mode ?? 0) & constants.S_IFMT;

export const isFile = (content?: Pick<Content, "mode">): boolean => kindOf(content) === constants.S_IFREG;
export const isLink = (content?: Pick<Content, "mode">): boolean => kindOf(content) === constants.S_IFLNK;
export const isFolder = (content?: Pick<Content, "mode">): boolean => kindOf(content) === constants.S_IFDIR;
export const isSameKind = (a?: Pick<Content, "mode">, b?: Pick<Content, "mode">): boolean =>
  kindOf(a) === kindOf(b);

/** Whether it is a file or a link. Git has no place for a folder of its own. */
export const hasBytes = (content?: Pick<Content, "mode">): boolean => isFile(content) || isLink(content);

/** Whether its bytes are missing from the snapshot, because it was too large or could not be read. */
export const isUnstored = (content?: Content): boolean => hasBytes(content) && content?.id === undefined;

/** What a snapshot needs of `lstat`. */
export type FileFacts = Pick<Stats, "mode" | "size" | "ino" | "ctimeMs" | "mtimeMs" | "birthtimeMs">;

export function toEntry(stats: FileFacts, now: number): Entry {
  // A second write within one tick of the file system's clock would leave the times as they are.
  const tickMs = stats.ctimeMs % 1000 === 0 ? 2000 : 20;
  return {
    mode: stats.mode,
    size: stats.size,
    id: undefined,
    inode: stats.ino,
    changed: stats.ctimeMs,
    modified: stats.mtimeMs,
    born: stats.birthtimeMs || stats.mtimeMs,
    isRacy: stats.ctimeMs >= now - tickMs,
  };
}

export function looksUntouched(a: Entry, b: Entry): boolean {
  return !a.isRacy && a.changed === b.changed && looksAlike(a, b);
}

function looksAlike(a: Entry, b: Entry): boolean {
  return a.mode === b.mode && a.size === b.size && a.inode === b.inode && a.modified === b.modified;
}

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
  if (a === b || !a || !b) return a === b;
  if (isUnstored(a) || isUnstored(b)) return looksAlike(a, b);
  return a.id === b.id && (isLink(a) ? isLink(b) : a.mode === b.mode);
}
