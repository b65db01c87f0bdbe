import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { type GitContext, git } from "../git.js";
import { copyIfFile, copyIndex, createGitFolder, type Repository } from "../repository.js";
import type { View } from "../view.js";
import type { Relocation } from "./relocation.js";

/** These say where the original is, lead to its remotes, hold its credentials, or describe its own git folder. */
const originalOnly =
  /^(remote|branch|url|credential|http|extensions|include|includeif|maintenance|index)\.|^core\.(repositoryformatversion|bare|worktree|fsmonitor|splitindex|sparse\w+|sshcommand)$|^lfs\.(.+\.)?(url|pushurl|storage)$/;

/**
 * Gives a copy a git folder of its own, with the index that `view` has, and at `commit` if one is given.
 *
 * `git worktree add` would share the branches, the stash and the remotes, so an agent's own git commands could change
 * the user's. This one borrows only the objects. Removing its folder leaves nothing behind.
 */
export async function copyGitFolder(
  context: GitContext,
  source: Repository,
  { root, view, commit, relocation }: { root: string; view: View; commit?: string; relocation: Relocation },
): Promise<Repository> {
  const folder = join(root, ".git");
  const settings = source.settings
    .filter(({ local, name }) => (local || name.startsWith("user.")) && !originalOnly.test(name))
    .map(({ name, value }) => ({ name, value: relocation.text(value) }));
  createGitFolder(folder, source, settings);
  writeFileSync(join(folder, "objects", "info", "alternates"), `${source.commonFolder}/objects\n`);
  copyIfFile(join(source.commonFolder, "shallow"), join(folder, "shallow"));
  copyIndex(join(view.state.gitFolder, "index"), folder);

  const inSource = { ...context, cwd: source.root };
  const lines = (await git(inSource, ["for-each-ref", "--format=%(HEAD)%(objectname) %(refname)"])).split(
    "\n",
  );
  const refs = lines.filter((line) => line !== "" && !line.endsWith(" refs/stash"));
  writeFileSync(join(folder, "packed-refs"), refs.map((line) => `${line.slice(1)}\n`).join(""), "latin1");
  const head = commit ?? source.head;
  const branch =
    head === undefined
      ? (await git(inSource, ["symbolic-ref", "HEAD"])).trim()
      : refs.find((line) => commit === undefined && line.startsWith("*"))?.split(" ")[1];
  writeFileSync(join(folder, "HEAD"), branch === undefined ? `${head}\n` : `ref: ${branch}\n`, "latin1");
  return { ...source, root, bare: false, indexFile: join(folder, "index"), head };
}
