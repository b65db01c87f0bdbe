import { type PlatformPath, posix, win32 } from "node:path";
import { type Environment, mergeEnv } from "./environment.js";
import { ResolveError } from "./errors.js";
import { type FileSystem, localFileSystem } from "./file-system.js";
import type { NodeRuntime, ResolveOptions } from "./types.js";

/** The machine as the child will see it. Nothing past this point reads `process`. */
export interface Context {
  platform: string;
  windows: boolean;
  path: PlatformPath;
  fs: FileSystem;
  cwd: string;
  env: Record<string, string>;
  dirs: readonly string[];
  runtime: NodeRuntime;
}

export function createContext(options: ResolveOptions): Context {
  const platform = options.platform ?? process.platform;
  const windows = platform === "win32";
  const path = windows ? win32 : posix;
  return {
    platform,
    windows,
    path,
    fs: options.fs ?? localFileSystem,
    cwd: absoluteFolder(path, options.cwd ?? "."),
    env: mergeEnv(options.env ?? process.env, {}, { platform }),
    dirs: options.dirs ?? [],
    runtime: options.runtime ?? { path: process.execPath, electron: "electron" in process.versions },
  };
}

function absoluteFolder(path: PlatformPath, folder: string): string {
  try {
    return path.resolve(folder);
  } catch {
    throw new ResolveError("missing-cwd", "The current folder no longer exists");
  }
}

/** Reads a variable of the child's environment, without regard to case on Windows. */
export function variable({ env, windows }: Context, name: string): string | undefined {
  if (!windows) return env[name];
  const wanted = name.toUpperCase();
  return Object.entries(env).find(([key]) => key.toUpperCase() === wanted)?.[1];
}

export function withVariables(context: Context, overrides: Environment): Context {
  return { ...context, env: mergeEnv(context.env, overrides, context) };
}
