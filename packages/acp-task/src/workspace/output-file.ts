import { randomBytes } from "node:crypto";
import { closeSync, constants, fsync, openSync, renameSync } from "node:fs";
import { access, open, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { promisify } from "node:util";
import { messageOf, RollcallError } from "@rollcall/helpers";
import { codeOf, lookAt, pathInside, realPath } from "./paths.js";

/** A file to write later. Where it is was settled before an agent could put a link on the way. */
export interface OutputFile {
  readonly path: string;
  /** A pipe or a device of the user's, which is written as it is. */
  readonly isStream: boolean;
}

/** Refuses a file that cannot be written. `root` is the work tree, in which any link may be an agent's. */
export async function reserveFile(file: string, root: string): Promise<OutputFile> {
  const given = resolve(file);
  const path = join(realPath(dirname(given)), basename(given));
  try {
    for (let folder = dirname(given); dirname(folder) !== folder; folder = dirname(folder)) {
      const isInside = pathInside(root, realPath(dirname(folder))) !== undefined;
      if (isInside && lookAt(folder)?.isSymbolicLink() && pathInside(root, realPath(folder)) === undefined) {
        throw new Error(`the link ${folder} leads out of the work tree`);
      }
    }
    const existing = await stat(path).catch(() => undefined);
    const isLink = lookAt(path)?.isSymbolicLink() === true;
    if (existing?.isDirectory() && !isLink) throw new Error("it is a folder");
    const isPipe =
      existing !== undefined && !existing.isFile() && !isLink && pathInside(root, path) === undefined;
    const isStream = isPipe || /^\/(dev\/(fd\/\d+|stdout|stderr))$|^\/proc\/self\/fd\//.test(given);
    await access(isStream ? given : dirname(path), constants.W_OK);
    return { path: isStream ? given : path, isStream };
  } catch (cause) {
    const reason = codeOf(cause) === "ENOENT" ? "its folder does not exist" : messageOf(cause);
    throw new RollcallError("invalid-option", `Cannot write the patch to ${given}: ${reason}.`, { cause });
  }
}

/**
 * Writes the whole file or leaves the old one. Whatever has its name is replaced, and never followed or opened.
 * Without `flush` it outlasts a kill, but perhaps not a loss of power.
 */
export async function writeWhole(
  { path, isStream }: OutputFile,
  fill: (fd: number) => Promise<unknown>,
  { flush = true }: { flush?: boolean } = {},
): Promise<void> {
  const draft = join(dirname(path), `.rollcall-${randomBytes(4).toString("hex")}.new`);
  try {
    if (isStream) {
      const stream = await open(path, "w", 0o600);
      await fill(stream.fd).finally(() => stream.close());
      return;
    }
    if (realPath(dirname(path)) !== dirname(path)) throw new Error("its folder has become a link");
    const fd = openSync(draft, "wx", 0o600);
    try {
      await fill(fd);
      if (flush) await promisify(fsync)(fd);
    } finally {
      closeSync(fd);
    }
    renameSync(draft, path);
  } catch (cause) {
    if (!isStream) await rm(draft, { force: true }).catch(() => {});
    throw new RollcallError("write-failed", `Cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}
