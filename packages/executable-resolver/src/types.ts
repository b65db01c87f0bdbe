import type { Environment } from "./environment.js";
import type { FileSystem } from "./file-system.js";

export interface ResolveOptions {
  /** A name to look up, or a path. It is never split into words. */
  command: string;
  args?: readonly string[] | undefined;
  /** With no `args`, a `command` that names no executable is a whole line for `/bin/sh` or cmd.exe. */
  shell?: boolean | undefined;
  /** The child's working folder, which relative paths start from. Default: the current one. */
  cwd?: string | undefined;
  /** The child's whole environment. Default: `process.env`. */
  env?: Environment | undefined;
  /** Install folders to try after PATH. A leading `~` is the home folder that `env` names. */
  dirs?: readonly string[] | undefined;
  /** A global npm package whose `bin` has the command, tried last. */
  npmPackage?: string | undefined;
  /** Whose rules apply. Default: `process.platform`. */
  platform?: string | undefined;
  fs?: FileSystem | undefined;
  /** What runs `.js`, `.cjs` and `.mjs` files. Default: this process's own executable. */
  runtime?: NodeRuntime | undefined;
}

export interface NodeRuntime {
  path: string;
  /** Electron is used only where no real Node is found. */
  electron?: boolean | undefined;
}

/** Arguments for `spawn` or execa, to be used without a shell. */
export interface Launch {
  /** An absolute path to something that the system starts directly. */
  command: string;
  args: string[];
  /** The child's whole environment. */
  env: Record<string, string>;
  /** Set when `args` are already quoted for cmd.exe. */
  windowsVerbatimArguments?: boolean;
}

export interface ResolvedExecutable extends Launch {
  /** The file that was found, with links left as they are. */
  path: string;
}
