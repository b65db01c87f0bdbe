import { writeFileSync } from "node:fs";
import { type FileHandle, open } from "node:fs/promises";
import { messageOf, RollcallError } from "@rollcall/helpers";
import { type Comparison, makePatch } from "./diff.js";
import { type Content, type Difference, hasBytes, isFile, isUnstored } from "./entry.js";
import { listPaths } from "./paths.js";
import type { View } from "./view.js";

/**
 * The file starts with a line that has its kind, its version and the length of the header. Then come the header as
 * JSON, the contents that it points to, and the patch.
 */
const firstLine = /^rollcall-changes (\d+) (\d+)\n/;
const version = 1;

/** An old content is kept only to merge with, and a file larger than this is rarely text. */
const maxMergedBytes = 8 * 1024 * 1024;

export interface SavedContent extends Content {
  /** Where its bytes start, counted from the end of the header. */
  at?: number;
}

interface Header {
  base?: string;
  format: string;
  differences: Difference<SavedContent>[];
  patchAt: number;
}

export interface SavedChanges extends Omit<Header, "patchAt"> {
  read(this: void, content: SavedContent): Promise<Buffer>;
  readPatch(this: void): Promise<Buffer>;
}

/** Writes all that is needed to apply or commit the changes when the workspace is gone. */
export async function writeChanges(
  comparison: Comparison,
  base: string | undefined,
  fd: number,
): Promise<void> {
  const { views, objects } = comparison.tree;
  const included: SavedContent[] = [];
  let length = 0;
  function save(content: Content | undefined, withBytes: boolean): SavedContent | undefined {
    if (!content) return undefined;
    const saved: SavedContent = { mode: content.mode, size: content.size, id: content.id };
    if (!withBytes || content.id === undefined) return saved;
    included.push(saved);
    saved.at = length;
    length += content.size;
    return saved;
  }
  const differences = comparison.differences.map(({ path, before, after }) => ({
    path,
    before: save(before, isFile(before) && isFile(after) && (before?.size ?? 0) <= maxMergedBytes),
    after: save(after, hasBytes(after)),
  }));
  const header = Buffer.from(JSON.stringify({ base, format: objects.format, differences, patchAt: length }));
  writeFileSync(fd, `rollcall-changes ${version} ${header.length}\n`);
  writeFileSync(fd, header);
  for await (const [, bytes] of objects.read((views[0] as View).without(), included))
    writeFileSync(fd, bytes);
  await makePatch(comparison, fd);
}

/** Opens a file that `writeChanges` wrote, for as long as `use` runs. Changes that lack a file are refused. */
export async function withSavedChanges<Result>(
  file: string,
  use: (saved: SavedChanges) => Promise<Result>,
): Promise<Result> {
  const unreadable = (cause: unknown): never => {
    throw new RollcallError("invalid-option", `Cannot read the changes in ${file}: ${messageOf(cause)}`, {
      cause,
    });
  };
  const handle = await open(file).catch(unreadable);
  try {
    const saved = await readHeader(handle).catch(unreadable);
    const missing = saved.differences.filter(({ before, after }) => isUnstored(before) || isUnstored(after));
    if (missing.length > 0) {
      const paths = listPaths(missing.map(({ path }) => path));
      const message = `The changes lack files that are over 100 MiB or could not be read, so nothing was changed: ${paths}`;
      throw new RollcallError("patch-failed", message);
    }
    return await use(saved);
  } finally {
    await handle.close();
  }
}

async function readHeader(handle: FileHandle): Promise<SavedChanges> {
  const { size } = await handle.stat();
  async function readAt(position: number, length: number): Promise<Buffer> {
    if (length < 0 || position + length > size) throw new Error("the file is cut short");
    return (await handle.read(Buffer.alloc(length), 0, length, position)).buffer;
  }
  const [line, found, headerLength] = firstLine.exec((await readAt(0, Math.min(size, 64))).toString()) ?? [];
  if (line === undefined) throw new Error("Rollcall did not save it");
  if (Number(found) !== version) throw new Error("a newer Rollcall saved it");
  const start = line.length + Number(headerLength);
  const { patchAt, ...header } = JSON.parse(
    (await readAt(line.length, Number(headerLength))).toString(),
  ) as Header;
  if (start + patchAt > size) throw new Error("the file is cut short");
  const outside = header.differences.find(({ path }) =>
    path
      .split(process.platform === "win32" ? /[\\/:]/ : "/")
      .some((name) => /^(\.{0,2}|\.git[. ]*|git~1)$/i.test(name)),
  );
  if (outside) throw new Error(`${listPaths([outside.path])} is not a path in a work tree`);
  return {
    ...header,
    read: (content) => readAt(start + (content.at ?? size), content.size),
    readPatch: () => readAt(start + patchAt, size - start - patchAt),
  };
}
