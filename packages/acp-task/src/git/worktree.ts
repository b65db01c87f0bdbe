import { constants, existsSync } from "node:fs";
import { appendFile, copyFile, lstat, mkdir, readdir, readlink, symlink } from "node:fs/promises";
import { join, posix, relative } from "node:path";
import pMap from "p-map";
import { fromRawPath, git, onDisk, type RawPath, splitEntries } from "./git.js";
import { copyIndex, findRepository, type Repository } from "./repository.js";
import { scanWorkTree } from "./scan.js";

/** Ignored folders that are copied all the same, because a project's tests do not run without them. */
const dependencyFolder = /(^|\/)node_modules\/$/;

/**
 * Makes a work tree at `target` with the files that the repository has now, uncommitted work included.
 *
 * `git worktree add` would share the branches, the stash and the settings, so an agent's own git commands could change
 * the user's. This work tree has its own, and borrows only the objects. Removing its folder leaves nothing behind.
 */
export async function createWorktree(
  source: Repository,
  target: string,
  signal?: AbortSignal,
): Promise<void> {
  const from = { cwd: source.root, signal };
  const [tracked, scan] = await Promise.all([git(from, ["ls-files", "-z"]), scanWorkTree(from)]);
  await createGitFolder(source, target, signal);

  const listed = new Set([...splitEntries(tracked), ...scan.untracked, ...scan.repositories]);
  const folders = await copyFiles(source.root, target, [...listed], signal);
  for (const path of folders.map(fromRawPath)) {
    if (!existsSync(join(source.root, path, ".git"))) continue;
    await createWorktree(
      await findRepository(join(source.root, path), "A submodule"),
      join(target, path),
      signal,
    );
  }

  let dependencies = scan.ignored.filter((path) => dependencyFolder.test(path));
  while (dependencies.length > 0) {
    const contents = await pMap(dependencies, (path) => listFolder(source.root, path), { concurrency: 8 });
    dependencies = await copyFiles(source.root, target, contents.flat(), signal);
  }

  // The copies have new times. Without this, every later git command would read all of them again.
  const env = {
    GIT_DIR: source.gitFolder,
    GIT_WORK_TREE: target,
    GIT_INDEX_FILE: join(target, ".git", "index"),
  };
  await git({ cwd: target, env, signal }, ["update-index", "-q", "--unmerged", "--refresh"]);
}

/**
 * Finds a repository of such a work tree, for snapshots. They go by the git folder of the original, which has all that
 * its filters need, and which the agent does not work in.
 */
export function locateInWorktree(
  source: Repository,
  target: string,
): (folder: string) => Promise<Repository> {
  return async (folder) => {
    const original = await findRepository(join(source.root, relative(target, folder)), "A worktree");
    const root = join(target, relative(source.root, original.root));
    return { ...original, root, indexFile: join(root, ".git", "index") };
  };
}

async function createGitFolder(source: Repository, target: string, signal?: AbortSignal): Promise<void> {
  const gitFolder = join(target, ".git");
  const clone = ["clone", "--quiet", "--mirror", "--shared", "--template=", "--origin=origin"];
  await git({ cwd: source.root, signal }, [...clone, source.root, gitFolder]);
  // A push must not reach the user's repository.
  await git({ cwd: gitFolder, signal }, ["config", "--file=config", "--remove-section", "remote.origin"]);
  const settings = JSON.stringify(join(source.commonFolder, "config"));
  await appendFile(join(gitFolder, "config"), `[include]\n\tpath = ${settings}\n[core]\n\tbare = false\n`);
  await mkdir(join(gitFolder, "info"), { recursive: true });
  for (const name of ["info/exclude", "info/attributes"]) {
    const file = join(source.commonFolder, name);
    if (existsSync(file)) await copyFile(file, join(gitFolder, name));
  }
  await copyIndex(source, join(gitFolder, "index"));
}

/** Copies files and links byte for byte, so no filter runs. Folders are only created, and their paths are returned. */
async function copyFiles(
  from: string,
  to: string,
  paths: RawPath[],
  signal?: AbortSignal,
): Promise<RawPath[]> {
  const folders: RawPath[] = [];
  const parents = new Set(paths.map((path) => posix.dirname(path)));
  for (const parent of parents) {
    const found = await lstat(onDisk(from, parent)).catch(() => undefined);
    if (found?.isDirectory()) await mkdir(onDisk(to, parent), { recursive: true });
    else parents.delete(parent);
  }
  async function copy(path: RawPath): Promise<void> {
    const [source, target] = [onDisk(from, path), onDisk(to, path)];
    // A tracked file may have been deleted.
    const found = await lstat(source).catch(() => undefined);
    if (found?.isFile()) await copyFile(source, target, constants.COPYFILE_FICLONE);
    else if (found?.isSymbolicLink()) await symlink(await readlink(source, "buffer"), target);
    else if (found?.isDirectory()) {
      await mkdir(target, { recursive: true });
      folders.push(path);
    }
  }
  const present = paths.filter((path) => parents.has(posix.dirname(path)));
  await pMap(present, copy, { concurrency: 8, signal });
  return folders;
}

async function listFolder(root: string, folder: RawPath): Promise<RawPath[]> {
  return (await readdir(onDisk(root, folder), "latin1")).map((name) => posix.join(folder, name));
}
