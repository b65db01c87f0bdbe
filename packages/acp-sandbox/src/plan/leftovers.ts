// The first release put a placeholder at each missing protected path, and a crash could leave those behind.
// It marked each with the sticky bit, which has no other use on what only its owner can write.
import { chmodSync, lstatSync, readdirSync, readFileSync, rmdirSync, type Stats, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { isInAny } from "../access.js";
import { attempt } from "../attempt.js";

/** What it wrote in a placeholder that was a file. */
const placeholderText = /^(|\{\}\n|\.gitignore\n|providers: \{\}\n)$/;

/** Removes the placeholders among these paths, and among their folders below the roots. */
export function sweepLeftovers(paths: readonly string[], roots: readonly string[]): void {
  const candidates = new Set<string>();
  for (const start of paths.flatMap((path) => [path, `${path}/.gitignore`])) {
    for (let path = start; isInAny(path, roots) && !roots.includes(path); path = dirname(path))
      candidates.add(path);
  }
  const marked = [...candidates].flatMap((path) => {
    const stats = attempt(() => lstatSync(path, { throwIfNoEntry: false }));
    return stats && (stats.mode & 0o1022) === 0o1000 && stats.uid === process.getuid?.()
      ? { path, stats }
      : [];
  });
  if (marked.length === 0 || isOldSandboxRunning(marked.map(({ path }) => path))) return;
  for (const { path, stats } of marked.sort((a, b) => b.path.length - a.path.length))
    attempt(() => remove(path, stats));
}

/** One that has been filled is a real file or folder now, and only loses its mark. */
function remove(path: string, stats: Stats): void {
  if (stats.isDirectory() && readdirSync(path).length === 0) rmdirSync(path);
  else if (stats.isSocket() || (stats.isFile() && placeholderText.test(readFileSync(path, "utf8"))))
    unlinkSync(path);
  else chmodSync(path, stats.mode & 0o777);
}

/** Removing a placeholder would end its protection in a sandbox that has it mounted. */
function isOldSandboxRunning(paths: readonly string[]): boolean {
  const octal = (char: string) => `\\${char.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const mountPoints = paths.map((path) => ` ${path.replace(/[ \t\n\\]/g, octal)} `);
  return (attempt(() => readdirSync("/proc")) ?? [])
    .filter((pid) => /^\d+$/.test(pid))
    .map((pid) => attempt(() => readFileSync(`/proc/${pid}/mountinfo`, "utf8")) ?? "")
    .some((mounts) => mountPoints.some((point) => mounts.includes(point)));
}
