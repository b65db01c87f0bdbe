import { realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, relative, resolve, sep } from "node:path";
import type { LaunchContext } from "../profile.js";

/** Where an engine keeps its data: the folder that its variable names, else `name` in the user's home. */
export function dataFolder({ cwd, env }: LaunchContext, variable: string, name: string): string {
  const home = process.platform === "win32" ? env.USERPROFILE : env.HOME;
  return resolve(cwd, env[variable] || join(home || homedir(), name));
}

/** Recognises the files under `root` whose relative path, written with `/`, fits the pattern. */
export function filesUnder(root: string, pattern: RegExp): (path: string) => boolean {
  return (path) => pattern.test(relative(realPath(root), path).replaceAll(sep, "/"));
}

/** The client asks about real paths, and a home is often behind a link. */
export function realPath(folder: string): string {
  try {
    return realpathSync.native(folder);
  } catch {
    return folder;
  }
}
