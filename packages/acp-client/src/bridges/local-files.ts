import { isUtf8 } from "node:buffer";
import { constants, type Stats } from "node:fs";
import { access, mkdir, open, readFile, rename, rm, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { textAt } from "@rollcall/helpers";
import { realPath } from "../permissions/paths.js";
import type { FileAccess } from "../types/agent.js";

const largestFileMiB = 64;

export const localFiles: FileAccess = {
  async read(path) {
    const file = await stat(path);
    // Reading a pipe or a device could wait for ever.
    if (!file.isFile()) throw new Error(`${path} is not a regular file`);
    if (file.size > largestFileMiB * 2 ** 20) throw new Error(`${path} is larger than ${largestFileMiB} MiB`);
    const bytes = await readFile(path);
    // Text with replacement characters in it would damage the file when the agent writes it back.
    if (!isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text`);
    return bytes.toString();
  },

  async write(path, content) {
    const existing = await stat(path).catch(() => undefined);
    if (existing && !existing.isFile()) throw new Error(`${path} is not a regular file`);
    await mkdir(dirname(path), { recursive: true });
    await replaceFile(realPath(path), Buffer.from(content), existing);
  },
};

/** We may write the file, but not make another like it in its place. */
const cannotSwap = ["EACCES", "EPERM", "EBUSY", "EROFS", "EXDEV", "EINVAL", "ENOTSUP"];

/** Writes a file so that a full disk leaves the old one whole. Its mode, its owner and its hard links stay. */
async function replaceFile(path: string, bytes: Buffer, old: Stats | undefined): Promise<void> {
  if (!old) return swapIn(path, bytes);
  // A rename would also replace a file that is read-only.
  await access(path, constants.W_OK);
  if (old.nlink > 1) return overwrite(path, bytes);
  await swapIn(path, bytes, old).catch((error: unknown) => {
    if (!cannotSwap.includes(textAt(error, "code") ?? "")) throw error;
    return overwrite(path, bytes);
  });
}

async function swapIn(path: string, bytes: Buffer, old?: Stats): Promise<void> {
  const draft = join(dirname(path), `.rollcall-${crypto.randomUUID()}`);
  const file = await open(draft, "wx", old && 0o600);
  try {
    try {
      await file.writeFile(bytes);
      // The owner comes first, because changing it clears some bits of the mode.
      if (old) await file.chown(old.uid, old.gid).then(() => file.chmod(old.mode));
    } finally {
      await file.close();
    }
    await rename(draft, path);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

/** What needs new room is written first, so that a lack of room shows before any old byte has changed. */
async function overwrite(path: string, bytes: Buffer): Promise<void> {
  const file = await open(path, "r+");
  const writeFrom = async (start: number, end: number) => {
    for (let at = start; at < end; ) at += (await file.write(bytes, at, end - at, at)).bytesWritten;
  };
  try {
    const { size } = await file.stat();
    await writeFrom(size, bytes.length).catch(async (error: unknown) => {
      await file.truncate(size);
      throw error;
    });
    await writeFrom(0, Math.min(size, bytes.length));
    await file.truncate(bytes.length);
  } finally {
    await file.close();
  }
}
