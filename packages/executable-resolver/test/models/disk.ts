import { readFileSync } from "node:fs";
import { posix, win32 } from "node:path";
import {
  type FileSystem,
  type ResolvedExecutable,
  ResolveError,
  type ResolveOptions,
  resolveExecutable,
} from "../../src/index.js";

/** Executable files in memory, by path. Windows ignores case. */
export function memoryDisk(files: Record<string, string>, platform: string): FileSystem {
  const { sep } = platform === "win32" ? win32 : posix;
  const fold = (path: string) => (platform === "win32" ? path.toLowerCase() : path);
  const contents = new Map(Object.entries(files).map(([path, text]) => [fold(path), text]));
  const list = (folder: string) => {
    const inside = [...contents.keys()].filter((path) => path.startsWith(fold(folder) + sep));
    return [...new Set(inside.flatMap((path) => path.slice(folder.length + 1).split(sep, 1)))];
  };
  return {
    kind: (path) => (contents.has(fold(path)) ? "file" : list(path).length > 0 ? "directory" : undefined),
    canExecute: () => true,
    read: (path, maxBytes) => contents.get(fold(path))?.slice(0, maxBytes) ?? "",
    list,
    realpath: (path) => path,
  };
}

export const cmdExe = "C:\\Windows\\System32\\cmd.exe";
export const ownNode = "C:\\host\\node.exe";

export function onWindows(
  files: Record<string, string>,
  options: Partial<ResolveOptions> = {},
): ResolvedExecutable {
  return resolveExecutable({
    command: "agent",
    platform: "win32",
    cwd: "C:\\work",
    env: { Path: "C:\\npm;C:\\tools", ComSpec: cmdExe },
    runtime: { path: ownNode },
    fs: memoryDisk({ "C:\\work\\readme.txt": "", [cmdExe]: "", ...files }, "win32"),
    ...options,
  });
}

export function shim(name: string): string {
  return readFileSync(new URL(`../fixtures/shims/${name}.cmd`, import.meta.url), "utf8");
}

export function failureOf(resolve: () => unknown): ResolveError {
  try {
    resolve();
  } catch (error) {
    if (error instanceof ResolveError) return error;
    throw error;
  }
  throw new Error("The command was resolved");
}
