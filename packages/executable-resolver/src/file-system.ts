import {
  accessSync,
  closeSync,
  constants,
  openSync,
  readdirSync,
  readSync,
  realpathSync,
  statSync,
} from "node:fs";

/** All that the resolver asks of a disk. Links are followed, and no method throws. */
export interface FileSystem {
  /** `undefined` for what is absent, out of reach, or something else, such as a pipe. */
  kind(path: string): "file" | "directory" | undefined;
  /** Whether this user may execute the file. Never asked on Windows. */
  canExecute(path: string): boolean;
  /** The start of a file as UTF-8; empty if it cannot be read. */
  read(path: string, maxBytes: number): string;
  /** The names in a folder; none if it cannot be read. */
  list(path: string): string[];
  /** The path with its links resolved, or as given if that fails. */
  realpath(path: string): string;
}

export const localFileSystem: FileSystem = {
  kind: (path) => orElse(undefined, () => kindOf(path)),
  canExecute: (path) =>
    orElse(false, () => {
      accessSync(path, constants.X_OK);
      return true;
    }),
  read: (path, maxBytes) => orElse("", () => readStart(path, maxBytes)),
  list: (path) => orElse([], () => readdirSync(path)),
  realpath: (path) => orElse(path, () => realpathSync.native(path)),
};

function kindOf(path: string): "file" | "directory" | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (stats?.isFile()) return "file";
  return stats?.isDirectory() ? "directory" : undefined;
}

function readStart(path: string, maxBytes: number): string {
  const descriptor = openSync(path, "r");
  try {
    const buffer = Buffer.allocUnsafe(maxBytes);
    return buffer.toString("utf8", 0, readSync(descriptor, buffer));
  } finally {
    closeSync(descriptor);
  }
}

/** One unreadable folder or broken link on PATH must not end the search. */
function orElse<T>(fallback: T, action: () => T): T {
  try {
    return action();
  } catch {
    return fallback;
  }
}
