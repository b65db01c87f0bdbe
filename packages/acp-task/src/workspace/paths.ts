import { lstatSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, sep } from "node:path";

/**
 * A path from the top of a work tree, with forward slashes and one character for each byte. A file's name need not be
 * UTF-8, and in this form it goes back to git and to the disk unchanged.
 */
export type RawPath = string;

const notAscii = /[\u0080-\uffff]/;

export const toRawPath = (path: string): RawPath =>
  notAscii.test(path) ? Buffer.from(path).toString("latin1") : path;

export const fromRawPath = (path: RawPath): string =>
  notAscii.test(path) ? Buffer.from(path, "latin1").toString() : path;

/** The path to give to `node:fs`. */
export function onDisk(root: string, path: RawPath): string | Buffer {
  return notAscii.test(path) ? Buffer.from(`${toRawPath(root)}/${path}`, "latin1") : `${root}/${path}`;
}

/** The folder that holds a path. The top is the empty path. */
export const parentOf = (path: RawPath): RawPath => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** The folders that lead to a path, outermost first, without the top. */
export function ancestorsOf(path: RawPath): RawPath[] {
  const found: RawPath[] = [];
  for (let end = path.indexOf("/"); end >= 0; end = path.indexOf("/", end + 1))
    found.push(path.slice(0, end));
  return found;
}

/** Whether the path is one of these, or is inside one of them. In `paths`, a folder ends with a slash. */
export function isAmong(paths: ReadonlySet<RawPath>, path: RawPath): boolean {
  return paths.has(path) || ancestorsOf(path).some((folder) => paths.has(`${folder}/`));
}

/** The way from a folder down to a path, with forward slashes, or nothing if the path is outside. */
export function pathInside(folder: string, path: string): string | undefined {
  const way = relative(folder, path);
  const names = way.split(sep);
  return names[0] === ".." || isAbsolute(way) ? undefined : names.join("/");
}

/** Resolves the links in as much of an absolute path as exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** What is at this path. A link is not followed, and any doubt other than "nothing is there" is an error. */
export function lookAt(path: string | Buffer): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException).code;

/** Names a few paths in a message. */
export function listPaths(paths: readonly RawPath[], separator = ", "): string {
  const rest = paths.length > 10 ? ` and ${paths.length - 10} more` : "";
  return paths.slice(0, 10).map(fromRawPath).join(separator) + rest;
}
