import fs, { type Stats } from "node:fs";
import { ancestorsOf, fromRawPath, lookAt, onDisk, type RawPath } from "./paths.js";

/** Enough to tell whether somebody has saved a file since. A rename changes neither. */
export type Seen = Pick<Stats, "size" | "mtimeMs">;

/** One change to the disk that takes no space for content, and can be taken back. */
export type Step =
  | { type: "set-aside"; path: RawPath; backup: RawPath; seen?: Seen }
  | { type: "put"; path: RawPath; draft: RawPath; seen?: Seen; backup?: RawPath }
  | { type: "make-folder"; path: RawPath }
  | { type: "remove-folder"; path: RawPath; mode: number }
  | { type: "set-mode"; path: RawPath; mode: number; oldMode: number };

export const toSeen = (found: Stats | undefined): Seen | undefined =>
  found && { size: found.size, mtimeMs: found.mtimeMs };

/** An agent's background process may be at work, so this is looked at again just before each write. */
export function refuseLinksOnTheWay(root: string, path: RawPath): void {
  const other = ancestorsOf(path).find((folder) => !lookAt(onDisk(root, folder))?.isDirectory());
  if (other !== undefined) throw new Error(`${fromRawPath(other)} is no longer a folder`);
}

function moveToFreeName(root: string, from: RawPath, to: RawPath): void {
  if (lookAt(onDisk(root, to))) throw new Error(`${fromRawPath(to)} is in the way`);
  fs.renameSync(onDisk(root, from), onDisk(root, to));
}

export function take(root: string, step: Step): void {
  const path = onDisk(root, step.path);
  refuseLinksOnTheWay(root, step.type === "set-mode" ? `${step.path}/` : step.path);
  if (step.type === "set-aside") moveToFreeName(root, step.path, step.backup);
  else if (step.type === "put") moveToFreeName(root, step.draft, step.path);
  else if (step.type === "make-folder") fs.mkdirSync(path);
  else if (step.type === "remove-folder") fs.rmdirSync(path);
  else fs.chmodSync(path, step.mode);
}

/**
 * Takes a step back, if it was taken. A file that was saved since stays, and its earlier version is put beside it.
 * Gives what the user must be told, if anything. `root` is a raw path too.
 * The guard runs this function's text, so it must use nothing but its arguments, and define no function.
 */
export function takeBack(files: typeof fs, root: RawPath, step: Step): string | undefined {
  const lenient = { throwIfNoEntry: false };
  const spareName = step.type === "set-aside" ? step.backup : step.type === "put" ? step.draft : "";
  const [path, spare] = [
    Buffer.from(`${root}/${step.path}`, "latin1"),
    Buffer.from(`${root}/${spareName}`, "latin1"),
  ];
  const failure =
    step.type === "set-aside" ? `${step.path} was set aside as ${step.backup}` : `${step.path} stays`;
  try {
    for (const { index: end } of `${step.path}${step.type === "set-mode" ? "/" : ""}`.matchAll(/\//g))
      if (!files.lstatSync(Buffer.from(`${root}/${step.path.slice(0, end)}`, "latin1")).isDirectory())
        return failure;
    const found = files.lstatSync(path, lenient);
    if (step.type === "put") {
      if (!found || files.lstatSync(spare, lenient)) return undefined;
      if (found.size !== step.seen?.size || found.mtimeMs !== step.seen.mtimeMs)
        return `${step.path} was saved meanwhile, and stays`;
      // If its backup has gone, as with `git clean`, it is all that is left of the user's file.
      if (step.backup && !files.lstatSync(Buffer.from(`${root}/${step.backup}`, "latin1"), lenient))
        return failure;
      files.renameSync(path, spare);
    } else if (step.type === "set-aside") {
      if (!files.lstatSync(spare, lenient)) return `another program removed the earlier ${step.path}`;
      const place = found ? step.path + step.backup.slice(step.backup.lastIndexOf("/") + 1) : step.path;
      files.renameSync(spare, Buffer.from(`${root}/${place}`, "latin1"));
      if (found) return `the earlier ${step.path} is in ${place}`;
    } else if (step.type === "make-folder") files.rmdirSync(path);
    else if (step.type === "set-mode") files.chmodSync(path, step.oldMode);
    else {
      files.mkdirSync(path);
      files.chmodSync(path, step.mode);
    }
    return undefined;
  } catch {
    return failure;
  }
}
