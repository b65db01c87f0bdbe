import { existsSync, mkdirSync, unlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { childEnvironment } from "@rollcall/acp-transport";
import { RollcallError, refuseUnknownOptions } from "@rollcall/helpers";
import { findGit, type GitContext, git, splitEntries, type Variables } from "../git.js";
import {
  inNewHome,
  ownFolderIn,
  startWorkspace,
  type WorkspaceOptions,
  workspaceOptionNames,
} from "../open.js";
import {
  fromRawPath,
  isAmong,
  listPaths,
  lookAt,
  pathInside,
  type RawPath,
  realPath,
  toRawPath,
} from "../paths.js";
import { findInnerRepository, findRepository, type Repository } from "../repository.js";
import { View } from "../view.js";
import { walkTree } from "../walk.js";
import type { Workspace } from "../workspace.js";
import { activate, isPythonEnvironment, relocateVariables } from "./environment.js";
import { Copier, type CopyJob, removeTree } from "./files.js";
import { copyGitFolder } from "./git-folder.js";
import { findProjectPythons, planPython } from "./python.js";
import { Relocation } from "./relocation.js";

export interface CopyOptions extends WorkspaceOptions {
  /** Starts from this commit, branch or tag, without uncommitted work. `cwd` may then be a bare repository. */
  ref?: string;
  /** Ignored files and folders to copy too, from `cwd`. */
  copy?: readonly string[];
  /** The variables that the agent is given, over those of this process. */
  env?: Variables;
  /** Runs in the copy before its first snapshot, so what it writes is not among the changes. */
  prepare?: (copy: Pick<Workspace, "cwd" | "env">) => Promise<void>;
  /** What messages call the `copy` option, and the one that runs a command in the copy. */
  names?: { copy?: string; setup?: string };
  signal?: AbortSignal;
}

const optionNames: Record<keyof CopyOptions, true> = {
  ...workspaceOptionNames,
  ref: true,
  copy: true,
  env: true,
  prepare: true,
  names: true,
  signal: true,
};

/** One copy, while it is being made. */
interface Job extends CopyJob {
  context: GitContext;
  source: Repository;
  root: string;
  scratch: string;
  ownFolder: RawPath | undefined;
  copier: Copier;
  /** The repositories that were copied, the outermost first. */
  parts: { repository: Repository; view: View; commit?: string }[];
}

/** Ignored, and copied all the same, because a project's tests do not run without them. */
const dependencies = /(^|\/)node_modules(\/|$)/;
/** A tool's folder often ignores itself, as `.pytest_cache` does. Without its rule, what the tool writes would be a change. */
const ignoreRules = /(^|\/)\.gitignore$/;

/** Copies the work tree that `cwd` is in, and takes the copy's first snapshot. Nothing in it leads back to the original. */
export async function copyWorkspace(options: CopyOptions = {}): Promise<Workspace> {
  refuseUnknownOptions(options, optionNames, "`copyWorkspace`");
  const { feature = "A copy", ref, signal, names } = options;
  const from = resolve(options.cwd ?? ".");
  const context = findGit(from, options.writable);
  const source = await findRepository({ ...context, signal }, feature, { mayBeBare: ref !== undefined });
  const commit = ref === undefined ? undefined : await findCommit(context, ref);
  const asked = (options.copy ?? []).map((path) =>
    locateAsked(source, resolve(from, path), names?.copy ?? "`copy`"),
  );
  const subfolder = source.bare ? "" : (pathInside(source.root, realPath(from)) ?? "");

  return inNewHome({ ...options, feature }, async (home) => {
    const root = join(home.path, "copy", basename(source.root).replace(/\.git$/, "") || "repository");
    const relocation = new Relocation();
    relocation.add(source.root, root);
    const inherited = childEnvironment({ env: options.env }).env;
    // These show by what other paths the work tree is known.
    for (const path of [from, inherited.PWD ?? ""]) relocation.path(path);
    const shared = { relocation, linkTargets: [], leadingBack: [], signal };
    const job: Job = {
      ...shared,
      context: { ...context, signal },
      source,
      root,
      scratch: join(home.path, "scratch"),
      ownFolder: ownFolderIn(source.root, home.path),
      copier: new Copier(source.root, root, shared),
      parts: [],
    };
    const ignored = await copyWork(job, commit);
    if (subfolder !== "" && isAmong(new Set(ignored), `${toRawPath(subfolder)}/`)) {
      throw new RollcallError("unsupported", `${feature} cannot see changes in ${from}, which git ignores.`);
    }
    const python = await planPython(job, inherited);
    const extras = [
      ...ignored.filter((path) => dependencies.test(path) || ignoreRules.test(path)),
      // A command that prepares the copy may want to make its own.
      ...(options.prepare ? [] : findProjectPythons(source.root, subfolder)),
      ...(await findIncluded(job)),
      ...asked,
      ...python.inside,
    ];
    for (const path of extras) await job.copier.copyAll(path.replace(/\/$/, ""), job.ownFolder);
    const cwd = join(root, subfolder);
    mkdirSync(cwd, { recursive: true });
    await job.copier.finish();
    const [repository, ...inner] = await copyGitFolders(job);
    await removeTree(job.scratch);

    let env: Variables = { ...relocateVariables(inherited, options.env ?? {}, relocation), PWD: cwd };
    const refuse = (reason: string, advice: string) =>
      new RollcallError(
        "invalid-option",
        `The copy would not be separate: ${reason}. ${names?.setup ?? "`prepare`"} can ${advice}.`,
      );
    const [leadingBack] = job.leadingBack;
    if (leadingBack && !options.prepare)
      throw refuse(leadingBack, "make a new one in the copy, which then leaves it out");
    await options.prepare?.({ cwd, env });
    if (python.sharedInstall !== undefined) {
      const own = [cwd, root]
        .flatMap((folder) => [join(folder, ".venv"), join(folder, "venv")])
        .find(isPythonEnvironment);
      if (own === undefined || !options.prepare) {
        const advice =
          'give it an environment of its own, as with "python3 -m venv .venv && .venv/bin/pip install -e ."';
        throw refuse(`Python imports the original, because of ${python.sharedInstall}`, advice);
      }
      env = { ...env, ...activate(own, { ...inherited, ...env }) };
    }
    const description = { cwd, original: source.root, env, linkTargets: job.linkTargets };
    return (
      await startWorkspace({
        context,
        repository: repository as Repository,
        inner,
        home,
        description,
        options,
      })
    ).workspace;
  });
}

export async function findCommit(context: GitContext, ref: string): Promise<string> {
  const args = ["rev-parse", "--verify", "--quiet", "--end-of-options", `${ref}^{commit}`];
  const commit = (await git(context, args, { accepts: (exitCode) => exitCode <= 1 })).trim();
  if (/^[\da-f]+$/.test(commit)) return commit;
  throw new RollcallError(
    "invalid-option",
    `The repository at ${context.cwd} has no commit ${JSON.stringify(ref)}.`,
  );
}

function locateAsked({ root }: Repository, path: string, name: string): RawPath {
  const inside = pathInside(root, join(realPath(dirname(path)), basename(path)));
  const refuse = (reason: string) =>
    new RollcallError("invalid-option", `${name} cannot copy ${path}: ${reason}.`);
  if (!lookAt(path)) throw refuse("it does not exist");
  if (inside === undefined) throw refuse("it is outside the work tree");
  if (inside.split("/").includes(".git")) throw refuse("a copy has a git folder of its own");
  return toRawPath(inside);
}

async function addPart(job: Job, repository: Repository, prefix: RawPath, commit?: string): Promise<View> {
  const gitFolder = join(job.scratch, String(job.parts.length));
  const view = View.create(job.context, repository, {
    prefix,
    gitFolder,
    objectFolder: join(repository.commonFolder, "objects"),
  });
  job.parts.push({ repository, view, commit });
  if (commit === undefined) return view.readIndex();
  if (existsSync(join(gitFolder, "index"))) unlinkSync(join(gitFolder, "index"));
  await git(view.without(join(job.root, fromRawPath(prefix))), ["read-tree", "-u", "--reset", commit]);
  return view.readIndex();
}

/** Copies what git does not ignore, or checks out a commit. Resolves with what it ignores in the original. */
async function copyWork(job: Job, commit: string | undefined): Promise<RawPath[]> {
  const { source, context, copier } = job;
  const innerAt = (folder: RawPath) => findInnerRepository(context, join(source.root, fromRawPath(folder)));
  async function checkOut(repository: Repository, prefix: RawPath, wanted: string): Promise<void> {
    const { indexed } = await addPart(job, repository, prefix, wanted);
    for (let row = 0; row < indexed.size; row++) {
      const [path, { mode, id }] = [indexed.pathAt(row), indexed.at(row)];
      if (mode === "120000") copier.relink(path);
      const submodule = mode === "160000" && !source.bare && (await innerAt(path));
      if (submodule) await checkOut(submodule, `${path}/`, id);
    }
  }
  if (commit !== undefined) {
    await checkOut(source, "", commit);
    if (source.bare) return [];
    const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    return splitEntries(await git((job.parts[0] as Job["parts"][number]).view.context, args));
  }
  const { ignored, unreadable } = await walkTree(await addPart(job, source, ""), {
    async viewAt(folder) {
      const repository = await innerAt(folder);
      return repository && addPart(job, repository, `${folder}/`);
    },
    isLeftOut: (path) => path === job.ownFolder,
    visit: (path) => copier.copyOne(path),
  });
  if (unreadable.length === 0) return ignored;
  throw new RollcallError(
    "invalid-option",
    `The copy would lack what cannot be read: ${listPaths(unreadable)}`,
    {
      hint: "Have git ignore it, if the task does not need it.",
    },
  );
}

/** What `.worktreeinclude` names, in the syntax of `.gitignore`. */
async function findIncluded({ source, parts }: Job): Promise<RawPath[]> {
  const file = join(source.root, ".worktreeinclude");
  if (!parts[0] || !lookAt(file)?.isFile()) return [];
  return splitEntries(
    await git(parts[0].view.context, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${file}`]),
  );
}

async function copyGitFolders({ context, parts, relocation, root: top }: Job): Promise<Repository[]> {
  const copies: Repository[] = [];
  for (const { repository, view, commit } of parts) {
    const root = join(top, fromRawPath(view.state.prefix).replace(/\/$/, ""));
    // The copies are new files to git. Without this, every later git command would read all of them again.
    if (commit === undefined)
      await git(view.without(root), ["update-index", "-q", "--unmerged", "--refresh"]);
    copies.push(await copyGitFolder(context, repository, { root, view, commit, relocation }));
  }
  return copies;
}
