import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createTemporaryFolder, type TemporaryFolder } from "@rollcall/helpers";
import { type Difference, hasBytes, isFile, isFolder, isSameKind } from "./entry.js";
import { findGit, type GitContext, gitBytes } from "./git.js";
import { idOf, withCrlf } from "./objects.js";
import type { RawPath } from "./paths.js";
import { findRepository } from "./repository.js";
import { type SavedChanges, type SavedContent, withSavedChanges } from "./saved-changes.js";
import { conflictError, Disk, type Write, writeBack } from "./write-back.js";

export interface ApplyOptions {
  /** A folder in the work tree. Default: the current one. */
  cwd?: string;
  /** Only looks for conflicts, and writes nothing. */
  dryRun?: boolean;
}

type Wanted = SavedContent & { merged?: Buffer };

/**
 * Applies what `saveChanges` wrote to a work tree: all of it, or nothing. Newer edits to other lines of the same files
 * are kept. Any other newer work on them is an error with the code `conflict`. The index is left alone.
 */
export async function applyChanges(file: string, { cwd = ".", dryRun }: ApplyOptions = {}): Promise<void> {
  const context = findGit(resolve(cwd));
  const disk = new Disk((await findRepository(context, "A patch")).root);
  let scratch: TemporaryFolder | undefined;
  const merge = (sides: readonly Buffer[]) => {
    scratch ??= createTemporaryFolder("rollcall-merge-");
    return mergeText({ ...context, cwd: scratch.path }, sides);
  };
  await withSavedChanges(file, async (saved) => {
    const writes: Write<Wanted>[] = [];
    const conflicts: RawPath[] = [];
    for (const difference of saved.differences) {
      const write = await planWrite(disk, saved, difference, merge);
      if (write === "conflict") conflicts.push(difference.path);
      else if (write) writes.push(write);
    }
    if (conflicts.length > 0) throw conflictError(conflicts);
    if (dryRun) return;
    await writeBack(disk, writes, async function* (items) {
      for (const item of items) yield [item, item.merged ?? (await saved.read(item))];
    });
  }).finally(() => scratch?.remove());
}

async function planWrite(
  disk: Disk,
  { format, read }: SavedChanges,
  { path, before, after }: Difference<SavedContent>,
  merge: (sides: readonly Buffer[]) => Promise<Buffer | undefined>,
): Promise<Write<Wanted> | "conflict" | undefined> {
  const found = disk.at(path);
  // An agent's set-user-id bit is not passed on.
  const wanted = after && { ...after, mode: isFile(after) ? after.mode & ~0o6000 : after.mode };
  if (!hasBytes(before)) {
    if (found && !isFolder(found)) return after ? "conflict" : undefined;
    // A folder that the user has made since keeps its mode.
    return found && !before && isFolder(after) ? undefined : { path, wanted };
  }
  if (!found || !before || !isSameKind(found, before)) return "conflict";
  const bytes = disk.bytesAt(path) as Buffer;
  const isUnchanged = idOf(format, bytes) === before.id;
  if (!wanted || !isFile(before) || !isFile(wanted)) return isUnchanged ? { path, wanted } : "conflict";

  // Only the permissions that the agent changed are changed.
  const changedBits = before.mode ^ wanted.mode;
  const mode = (found.mode & ~changedBits) | (wanted.mode & changedBits);
  if (isUnchanged) return { path, wanted: { ...wanted, mode } };
  if (wanted.id === before.id) return { path, wanted: { ...wanted, mode, merged: bytes } };
  const merged =
    before.at === undefined ? undefined : await merge([bytes, await read(before), await read(wanted)]);
  return merged && !merged.equals(bytes) ? { path, wanted: { ...wanted, mode, merged } } : "conflict";
}

/** Merges the user's text, the common one and the agent's. Resolves with nothing if they conflict. */
async function mergeText(context: GitContext, sides: readonly Buffer[]): Promise<Buffer | undefined> {
  if (sides.some((bytes) => bytes.includes(0))) return undefined;
  // A checkout may have CRLF where the copy had none.
  const [ours, common] = sides as [Buffer, Buffer];
  const needsCrlf = !common.includes("\r\n") && ours.includes("\r\n") && withCrlf(ours).equals(ours);
  const files = sides.map((bytes, index) => {
    writeFileSync(join(context.cwd, String(index)), needsCrlf ? withCrlf(bytes) : bytes);
    return String(index);
  });
  let conflicts = 0;
  const merged = await gitBytes(context, ["merge-file", "--stdout", ...files], {
    accepts(exitCode) {
      conflicts = exitCode;
      return exitCode <= 127;
    },
  });
  return conflicts === 0 ? merged : undefined;
}
