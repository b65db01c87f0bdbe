import { type Context, variable } from "../context.js";
import { posixFolders, sharedFolders, windowsFolders } from "./known-folders.js";

/** The caller's install folders, then the usual ones of version managers and package managers. */
export function installFolders(context: Context): string[] {
  const own = context.dirs.flatMap((folder) => expandHome(context, folder) ?? []);
  const known = (context.windows ? windowsFolders : posixFolders).flatMap((pattern) =>
    expand(context, pattern),
  );
  const all = [...own, ...known, ...sharedFolders(context.platform, homeFolder(context))];
  return [...new Set(all.map((folder) => context.path.resolve(context.cwd, folder)))];
}

/** Gives `undefined` for a path under `~` when the environment names no home. */
export function expandHome(context: Context, path: string): string | undefined {
  if (!(context.windows ? /^~(?:$|[\\/])/ : /^~(?:$|\/)/).test(path)) return path;
  const home = homeFolder(context);
  return home && context.path.join(home, path.slice(1));
}

function homeFolder(context: Context): string | undefined {
  return absoluteVariable(context, context.windows ? "USERPROFILE" : "HOME");
}

/** An empty or relative value would lead the search into the working folder. */
function absoluteVariable(context: Context, name: string): string | undefined {
  const value = variable(context, name);
  return value && context.path.isAbsolute(value) ? value : undefined;
}

function expand(context: Context, pattern: string): string[] {
  const [start = "", ...segments] = pattern.split("/");
  const root = start === "~" ? homeFolder(context) : absoluteVariable(context, start.slice(1));
  let folders = root === undefined ? [] : [root];
  for (const segment of segments) {
    folders = folders.flatMap((folder) => {
      const names = segment === "*" ? context.fs.list(folder).sort(newestFirst) : [segment];
      return names.map((name) => context.path.join(folder, name));
    });
  }
  return folders;
}

/** Compares by hand, because the first use of a collator costs more than the whole search. */
function newestFirst(left: string, right: string): number {
  const [a, b] = [versionOf(left), versionOf(right)];
  return [0, 1, 2].map((part) => (b[part] ?? 0) - (a[part] ?? 0)).find(Boolean) ?? 0;
}

function versionOf(name: string): number[] {
  return name.match(/\d+/g)?.map(Number) ?? [];
}
