import { existsSync, readFileSync } from "node:fs";
import { dirname, join, parse, resolve } from "node:path";
import { absolutePath } from "./paths.js";

const gitLimitMs = 5000;

/** The folders at or above this one that have a `.git`, nearest first. */
export function workTreesAround(folder: string): string[] {
  const above = dirname(folder) === folder ? [] : workTreesAround(dirname(folder));
  return existsSync(join(folder, ".git")) ? [folder, ...above] : above;
}

/** The git folder of this work tree, and the one that it shares with the repository's other work trees. */
export function gitFoldersOf(workTree: string): [own: string, shared: string] {
  const dotGit = join(workTree, ".git");
  const own = pathInFile(dotGit, workTree) ?? dotGit;
  return [own, pathInFile(join(own, "commondir"), own) ?? own];
}

/** Where git keeps this work tree's data, settings and hooks. Each of them can lie outside `.git`. */
export async function gitPathsOf(workTree: string): Promise<string[]> {
  const [gitFolder, sharedFolder] = gitFoldersOf(workTree);
  const paths = [join(workTree, ".git"), gitFolder, sharedFolder, join(sharedFolder, "hooks")];

  // Each setting comes as `file:ORIGIN`, a zero byte, its name, a line break, its value and a zero byte.
  const settings = await listSettings(workTree, gitFolder);
  for (const [, origin = "", name = "", value = ""] of settings.matchAll(
    /file:([^\0]*)\0(.*)\n([^\0]*)\0/g,
  )) {
    const file = resolve(workTree, origin);
    paths.push(file);
    if (value && name === "core.hookspath") paths.push(absolutePath(value, workTree));
    if (value && /^include(?:if\..*)?\.path$/.test(name)) paths.push(absolutePath(value, dirname(file)));
  }
  return [...new Set(paths)];
}

/** In a linked work tree or a submodule, `.git` is a file that names the real folder. */
function pathInFile(file: string, base: string): string | undefined {
  try {
    return resolve(
      base,
      readFileSync(file, "utf8")
        .replace(/^gitdir:/, "")
        .trim(),
    );
  } catch {
    return undefined;
  }
}

/** Without git there is nothing to list, and nothing that would run a hook. */
async function listSettings(workTree: string, gitFolder: string): Promise<string> {
  const { execFile } = await import("node:child_process");
  const args = ["-C", workTree, `--git-dir=${gitFolder}`, "config", "--list", "--show-origin", "-z"];
  // Not started in the workspace, because Windows looks for a program in the current folder first.
  const options = { cwd: parse(process.execPath).root, timeout: gitLimitMs, windowsHide: true };
  return new Promise((resolve) => execFile("git", args, options, (_error, stdout) => resolve(stdout)));
}
