import { join, resolve } from "node:path";
import { createTemporaryFolder, RollcallError } from "@rollcall/helpers";
import { hasBytes } from "./entry.js";
import { findGit, type GitContext, git, withVariables } from "./git.js";
import { ancestorsOf, listPaths } from "./paths.js";
import { findRepository, type Repository, settingOf } from "./repository.js";
import { type SavedChanges, withSavedChanges } from "./saved-changes.js";
import { View } from "./view.js";
import { conflictError } from "./write-back.js";

export interface CommitOptions {
  /** A folder in the repository. Default: the current one. */
  cwd?: string;
  /** A branch that does not exist yet. */
  branch: string;
  message: string;
}

/** Refuses a name that a new branch cannot have, so that this is known before a task is paid for. */
export async function ensureNewBranch(branch: string, cwd = "."): Promise<void> {
  const context = findGit(resolve(cwd));
  await findRepository(context, "A branch", { mayBeBare: true });
  await refuseBranch(context, branch);
}

/**
 * Commits what `saveChanges` wrote on a new branch, whose parent is the workspace's `base`, and resolves with the
 * commit. The work tree and the index are left alone, and no hook runs.
 */
export async function commitChanges(
  file: string,
  { cwd = ".", branch, message }: CommitOptions,
): Promise<string> {
  const context = findGit(resolve(cwd));
  const repository = await findRepository(context, "A branch", { mayBeBare: true });
  await refuseBranch(context, branch);
  const scratch = createTemporaryFolder("rollcall-commit-");
  try {
    const place = {
      prefix: "",
      gitFolder: scratch.path,
      objectFolder: join(repository.commonFolder, "objects"),
    };
    const view = View.create(context, repository, place);
    const commit = await withSavedChanges(file, async (saved) => {
      const args = ["commit-tree", await writeTree(view, saved), ...(saved.base ? ["-p", saved.base] : [])];
      const input = Buffer.from(`${message.trimEnd()}\n`);
      return (await git(withVariables(view.without(), identityIn(repository)), args, { input })).trim();
    });
    // With an empty old value, git refuses a branch that has appeared meanwhile.
    const update = ["update-ref", "--no-deref", "-m", "rollcall", `refs/heads/${branch}`, commit, ""];
    await git(withVariables(context, identityIn(repository)), update);
    return commit;
  } finally {
    await scratch.remove();
  }
}

async function refuseBranch(context: GitContext, branch: string): Promise<void> {
  const ref = `refs/heads/${branch}`;
  const isValid = await git(context, ["check-ref-format", ref]).then(
    () => !/^(-|HEAD$|@$)/.test(branch),
    () => false,
  );
  if (!isValid) throw new RollcallError("invalid-option", `${JSON.stringify(branch)} cannot name a branch.`);
  const [listed, current] = await Promise.all([
    git(context, ["for-each-ref", "--format=%(refname)", ref.split("/", 3).join("/")]),
    // A branch that is checked out may have no commit yet.
    git(context, ["symbolic-ref", "--quiet", "HEAD"], { accepts: (exitCode) => exitCode <= 1 }),
  ]);
  const refs = Buffer.from(listed + current, "latin1")
    .toString()
    .split("\n");
  const taken = refs.find((other) => `${ref}/`.startsWith(`${other}/`) || other.startsWith(`${ref}/`));
  if (taken === undefined) return;
  throw new RollcallError(
    "invalid-option",
    `There is already a branch named ${taken.slice("refs/heads/".length)}.`,
    {
      hint: "Delete it, or choose another name. No branch is ever overwritten.",
    },
  );
}

async function writeTree(view: View, { base, differences, readPatch }: SavedChanges): Promise<string> {
  const context = view.without();
  await git(context, ["read-tree", ...(base ? ["--end-of-options", base] : ["--empty"])]);
  await view.readIndex();
  const files = differences.filter(({ before, after }) => hasBytes(before) || hasBytes(after));
  const paths = files.map(({ path }) => path);
  const refuse = (some: readonly string[], reason: string) => {
    if (some.length === 0) return;
    throw new RollcallError(
      "unsupported",
      `No branch was made, because these ${reason}: ${listPaths(some)}`,
      {
        hint: "Apply the changes, and commit them yourself.",
      },
    );
  };
  const isSubmodule = (folder: string) => view.indexed.get(folder)?.mode === "160000";
  refuse(
    paths.filter((path) => ancestorsOf(path).some(isSubmodule)),
    "are in a submodule",
  );

  // Committed without its filter, a file that git should encrypt would be in the clear.
  const rules = differences.filter(({ path }) => /(^|\/)\.gitattributes$/.test(path));
  const stored = files.filter(({ after }) => hasBytes(after)).map(({ path }) => path);
  const refuseFiltered = async (place: GitContext) => {
    const attributes = await view.attributesOf(stored, place);
    refuse(
      stored.filter((path) => view.state.filters.includes(attributes.get(path)?.filter ?? "")),
      "need a git filter",
    );
  };
  if (view.state.filters.length > 0) await refuseFiltered(view.context);

  const input = await readPatch();
  if (input.length > 0) {
    await git(context, ["apply", "--cached", "--whitespace=nowarn"], { input }).catch((cause: Error) => {
      const named = paths.filter((path) => cause.message.includes(Buffer.from(path, "latin1").toString()));
      throw named.length > 0 ? conflictError(named, "changes build on work that is not committed") : cause;
    });
  }
  if (view.state.filters.length > 0 && rules.length > 0) await refuseFiltered(context);
  return (await git(context, ["write-tree", "--missing-ok"])).trim();
}

/** The user's own name, or ours on a machine that has none, as is common in CI. */
function identityIn(repository: Repository): Record<string, string> {
  const fallbacks = { name: "Rollcall", email: process.env.EMAIL || "rollcall@localhost" };
  const pairs = ["author", "committer"].flatMap((role) =>
    Object.entries(fallbacks).map(([field, fallback]) => {
      const variable = `GIT_${role}_${field}`.toUpperCase();
      const configured = settingOf(repository, `${role}.${field}`) || settingOf(repository, `user.${field}`);
      return [variable, process.env[variable] || configured || fallback];
    }),
  );
  return Object.fromEntries(pairs);
}
