import { randomBytes } from "node:crypto";
import { access, constants, open, rename, rm, stat } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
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

/** Writes the whole file or leaves the old one. Whatever has its name is replaced, and never followed or opened. */
export async function writeWhole(
  { path, isStream }: OutputFile,
  fill: (fd: number) => Promise<unknown>,
): Promise<void> {
  const draft = isStream ? path : join(dirname(path), `.rollcall-${randomBytes(4).toString("hex")}.new`);
  try {
    if (!isStream && realPath(dirname(path)) !== dirname(path))
      throw new Error("its folder has become a link");
    const file = await open(draft, isStream ? "w" : "wx", 0o600);
    try {
      await fill(file.fd);
      if (!isStream) await file.sync();
    } finally {
      await file.close();
    }
    if (!isStream) await rename(draft, path);
  } catch (cause) {
    if (!isStream) await rm(draft, { force: true }).catch(() => {});
    throw new RollcallError("write-failed", `Cannot write ${path}: ${messageOf(cause)}`, { cause });
  }
}
