// Linux can only make a path read-only if something is there, so a missing protected path gets a placeholder.
// The sandbox runtime would use empty files, which git lists. In a workspace ours are empty folders and
// sockets, which git ignores.
//
// Sandboxes can share a placeholder, and removing it would unprotect the path in all of them. So each one is
// marked, and the last sandbox that has it mounted removes it. That also clears what a crash has left.
import { once } from "node:events";
import * as fs from "node:fs";
import { createServer } from "node:net";
import { dirname } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { ProtectedPath } from "./messages.js";
import { isAtOrUnder } from "./paths.js";

/** The sticky bit, which has no effect on a file or a folder that only its owner can write. */
const mark = 0o1000;
const lockWaitMs = 20_000;
const exitWaitMs = 3000;

/** Creates what is missing. Returns the placeholders to remove later, those of other sandboxes included. */
export function createPlaceholders(
  paths: readonly ProtectedPath[],
  roots: readonly string[],
): ProtectedPath[] {
  const placeholders = new Map<string, ProtectedPath>();
  const create = ({ path, emptyText, notAFolder, expected }: ProtectedPath) => {
    if (!expected) {
      if (roots.includes(path) || !roots.some((root) => isAtOrUnder(path, root))) return;
      create({ path: dirname(path) });
    }
    try {
      if (emptyText !== undefined) fs.writeFileSync(path, emptyText, { flag: "wx", mode: mark | 0o600 });
      else if (!notAFolder || !createSocket(path)) fs.mkdirSync(path, mark | 0o755);
    } catch {
      // It is there already, or else the sandbox runtime protects the path in its own way.
      if (!isMarked(path)) return;
    }
    placeholders.set(path, { path, emptyText, notAFolder });
  };
  for (const path of paths) create(path);
  return [...placeholders.values()];
}

/** `folder` is the private folder of the sandbox that has ended, by which its last processes are recognised. */
export async function removePlaceholders(
  placeholders: readonly ProtectedPath[],
  folder: string,
): Promise<void> {
  if (placeholders.length === 0) return;
  const isMounted = (path: string, mounts: string[]) => mounts.some((mount) => isAtOrUnder(mount, path));
  const unlock = await lockPlaceholders();
  const deadline = performance.now() + exitWaitMs;
  let mounts = mountPoints();
  while (isMounted(folder, mounts) && performance.now() < deadline) {
    await sleep(10);
    mounts = mountPoints();
  }
  // A folder comes before its contents in the list.
  for (const placeholder of placeholders.toReversed()) {
    if (!isMounted(placeholder.path, mounts)) remove(placeholder);
  }
  unlock();
}

/** Keeps one sandbox from removing a placeholder that another is about to mount. The lock ends with its process. */
export async function lockPlaceholders(): Promise<() => void> {
  const deadline = performance.now() + lockWaitMs;
  while (performance.now() < deadline) {
    const server = createServer().listen(`\0rollcall-placeholders-${process.getuid?.()}`);
    try {
      await once(server, "listening");
      return () => void server.close();
    } catch {
      await sleep(10);
    }
  }
  return () => {};
}

/** False if the path is taken, or its file system has no sockets. */
function createSocket(path: string): boolean {
  // A socket's path must be short, and Node removes the name that it listened on.
  const parent = fs.openSync(dirname(path), "r");
  const draft = `/proc/self/fd/${parent}/.rollcall-${process.pid}`;
  const server = createServer()
    .on("error", () => {})
    .listen(draft);
  try {
    fs.chmodSync(draft, mark);
    fs.linkSync(draft, path);
    return true;
  } catch {
    return false;
  } finally {
    server.close();
    fs.closeSync(parent);
  }
}

function isMarked(path: string): boolean {
  try {
    const { mode, uid } = fs.lstatSync(path);
    return (mode & (mark | 0o022)) === mark && uid === process.getuid?.();
  } catch {
    return false;
  }
}

/** One that has been filled is a real file or folder now, and only loses its mark. */
function remove({ path, emptyText }: ProtectedPath): void {
  try {
    const found = fs.lstatSync(path);
    if (found.isDirectory() && fs.readdirSync(path).length === 0) fs.rmdirSync(path);
    else if (found.isSocket()) fs.unlinkSync(path);
    else if (found.isFile() && fs.readFileSync(path, "utf8") === emptyText) fs.unlinkSync(path);
    else if (isMarked(path)) fs.chmodSync(path, found.mode & 0o777);
  } catch {
    // It is gone already.
  }
}

/** What is mounted in every mount namespace but ours. */
function mountPoints(): string[] {
  const attempt = (read: () => string) => {
    try {
      return read();
    } catch {
      return "";
    }
  };
  const namespaceOf = (pid: string) => attempt(() => fs.readlinkSync(`/proc/${pid}/ns/mnt`));
  const ours = namespaceOf("self");
  return fs
    .readdirSync("/proc")
    .filter((pid) => /^\d+$/.test(pid) && namespaceOf(pid) !== ours)
    .flatMap((pid) => attempt(() => fs.readFileSync(`/proc/${pid}/mountinfo`, "utf8")).split("\n"))
    .map((line) => line.split(" ")[4] ?? "")
    .map((path) =>
      path.replace(/\\([0-7]{3})/g, (_, octal) => String.fromCharCode(Number.parseInt(octal, 8))),
    );
}
