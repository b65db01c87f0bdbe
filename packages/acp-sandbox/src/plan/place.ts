import { existsSync, mkdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { gitFoldersOf, realPath, workTreesAround } from "@rollcall/acp-client/internal";
import { messageOf, RollcallError } from "@rollcall/helpers";
import { isAtOrUnder } from "../access.js";
import { attempt } from "../attempt.js";
import { checkOwner } from "../requirements.js";
import type { ConfineOptions } from "../types.js";

type Environment = Readonly<Record<string, string | undefined>>;

/** The folders of one sandbox, as absolute paths that lead through no link. */
export interface Place {
  env: Environment;
  /** The agent's home folder, and ours. */
  homes: string[];
  workspace: string;
  /** The root of the repository that the workspace is in. */
  workTree: string | undefined;
  /** That work tree's git folder, and the one that it shares. */
  gitFolders: string[];
  allowWrite: string[];
  allowRead: string[];
  /** The sandbox's private folder, which holds `temp`. */
  folder: string;
  temp: string;
  cache: string;
  dataFolders: string[];
  /** Makes a path of the user's absolute. */
  locate(this: void, path: string): string;
}

/** Fills in a leading `~` or `$NAME`, and drops the paths whose variable is not set. */
export function expandPaths(paths: readonly string[], env: Environment): string[] {
  return paths.flatMap((path) => {
    const [start = "", name] = /^~(?=\/|$)|^\$(\w+)/.exec(path) ?? [];
    if (start === "") return path;
    const value = name ? env[name] : env.HOME || homedir();
    return value ? value + path.slice(start.length) : [];
  });
}

/** Checks the folders that were asked for, and creates those that the agent needs. */
export function findPlace(options: ConfineOptions, folder: string): Place {
  const { env = process.env } = options;
  const home = env.HOME || homedir();
  const homes = [...new Set([home, homedir()].map((path) => realPath(resolve(path))))];
  const workspace = realPath(resolve(options.cwd ?? "."));
  if (!statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) {
    throw new RollcallError("missing-cwd", `The working directory ${workspace} does not exist`);
  }
  if (!options.readOnly) checkWorkspace(workspace, homes);

  const [workTree] = workTreesAround(workspace);
  const locate = (path: string) =>
    realPath(
      resolve(
        workspace,
        path.replace(/^~(?=\/|$)/, () => home),
      ),
    );
  const existing = (path: string, action: string) => {
    if (path && existsSync(locate(path))) return locate(path);
    const message = `The sandbox cannot allow ${action} ${path ? locate(path) : '""'}: it does not exist`;
    throw new RollcallError("invalid-option", message);
  };
  // In a subfolder, a linked work tree or a submodule, what a commit writes is not at `.git`.
  const meansGit = (path: string) =>
    [workspace, workTree].some((root) => root && locate(path) === locate(`${root}/.git`));
  const gitFolders = workTree === undefined ? [] : gitFoldersOf(workTree).map(locate).filter(isGitFolder);
  const allowWrite = (options.allowWrite ?? []).flatMap((path) =>
    meansGit(path) && gitFolders.length > 0 ? gitFolders : existing(path, "writing in"),
  );
  const allowRead = (options.allowRead ?? []).map((path) => existing(path, "reading"));

  const temp = join(folder, "tmp");
  const dataFolders = (options.dataFolders ?? []).map(({ path }) => createFolder(locate(path)));
  // Work goes on without a lasting cache.
  const lasting = options.cacheDir && attempt(() => createFolder(locate(options.cacheDir ?? "")));
  const cache = lasting || createFolder(join(temp, ".cache"));
  return {
    env,
    homes,
    workspace,
    workTree,
    gitFolders,
    allowWrite,
    allowRead,
    folder,
    temp,
    cache,
    dataFolders,
    locate,
  };
}

export function isGitFolder(folder: string): boolean {
  const has = (...names: string[]) => names.every((name) => existsSync(join(folder, name)));
  return has("HEAD", "objects", "refs") || has("HEAD", "commondir");
}

function checkWorkspace(workspace: string, homes: readonly string[]): void {
  const home = homes.find((folder) => isAtOrUnder(folder, workspace));
  if (home !== undefined) {
    const what = home === workspace ? "is your home folder" : "holds your home folder";
    const message = `The sandbox cannot let an agent write in ${workspace}, which ${what}`;
    const hint =
      "Too many programs run what they find there. Start in a project's folder, or add --read-only.";
    throw new RollcallError("invalid-option", message, { hint });
  }
  checkOwner(workspace);
}

function createFolder(folder: string): string {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    return folder;
  } catch (cause) {
    const message = `The sandbox cannot create the agent's folder ${folder}: ${messageOf(cause)}`;
    throw new RollcallError("state-unwritable", message, { cause });
  }
}
