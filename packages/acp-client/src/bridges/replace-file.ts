import { constants, type Stats } from "node:fs";
import { access, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { textAt } from "@rollcall/helpers";

/** We may write the file, but not make another like it in its place. */
const cannotSwap = ["EACCES", "EPERM", "EBUSY", "EROFS", "EXDEV", "EINVAL", "ENOTSUP"];

/** Writes a file so that a full disk leaves the old one whole. Its mode, its owner and its hard links stay. */
export async function replaceFile(path: string, bytes: Buffer, old: Stats | undefined): Promise<void> {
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
