import { copyFile, stat, utimes } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { fromRawPath, git } from "./git.js";

/** Where the parts of a repository are. They are looked up once, before an agent has had a chance to move them. */
export interface Repository {
  /** The top of the work tree. */
  root: string;
  gitFolder: string;
  /** The git folder that all of its worktrees share. */
  commonFolder: string;
  indexFile: string;
}

/** `feature` names what needs the repository, for the error. */
export async function findRepository(cwd: string, feature: string): Promise<Repository> {
  if (!(await stat(cwd).catch(() => undefined))?.isDirectory()) {
    throw new RollcallError("missing-cwd", `The workspace ${cwd} is not a folder.`);
  }
  const asked = ["--show-toplevel", "--absolute-git-dir", "--path-format=absolute", "--git-common-dir"];
  const output = await git({ cwd }, ["rev-parse", ...asked]).catch((cause: RollcallError) => {
    if (!/not a git repository|must be run in a work tree/.test(cause.message)) throw cause;
    throw new RollcallError("unsupported", `${feature} needs a git work tree, and ${cwd} is not in one.`, {
      hint: "Run git init there first. No commit is needed.",
      cause,
    });
  });
  const [root = "", gitFolder = "", commonFolder = ""] = fromRawPath(output).split("\n");
  return { root: resolve(root), gitFolder, commonFolder, indexFile: resolve(gitFolder, "index") };
}

/** A filter is a program, and would run outside any sandbox. So one that an agent may have set up is refused. */
export async function refuseOwnFilters({ root, gitFolder }: Repository, feature: string): Promise<void> {
  const context = { cwd: dirname(gitFolder), env: { GIT_DIR: gitFolder } };
  const listing = await git(context, ["config", "--list", "--show-scope", "--name-only", "-z"]);
  if (!/(?:^|\0)(?:local|worktree)\0filter\./.test(listing)) return;
  const message = `${feature} would have to run a filter that the repository ${root} defines for itself.`;
  throw new RollcallError("unsupported", message, {
    hint: "An agent may have made that repository. Have git ignore it, or move the filter to your own git settings.",
  });
}

/** Git distrusts the entries that are as new as the index itself, so the copy must not look newer than the original. */
export async function copyIndex({ indexFile }: Repository, target: string): Promise<void> {
  // A repository to which nothing was ever added has no index.
  const original = await stat(indexFile).catch(() => undefined);
  if (!original) return;
  await copyFile(indexFile, target);
  await utimes(target, original.atime, Math.floor(original.mtimeMs / 1000));
}
