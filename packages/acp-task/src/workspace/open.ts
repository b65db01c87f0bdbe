import { mkdirSync, readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { createTemporaryFolder, messageOf, RollcallError, refuseUnknownOptions } from "@rollcall/helpers";
import { removeTree } from "./copy/files.js";
import { findGit, type GitContext } from "./git.js";
import { Objects } from "./objects.js";
import { fromRawPath, isAmong, pathInside, realPath, toRawPath } from "./paths.js";
import { recordFirst, type Tree } from "./recorder.js";
import { findInnerRepository, findRepository, type Repository } from "./repository.js";
import { readJson, Snapshots, writeJson } from "./snapshots.js";
import { View, type ViewState } from "./view.js";
import { createWorkspace, type Description, type Home, type Workspace } from "./workspace.js";

export interface WorkspaceOptions {
  /** A folder in a git work tree. The workspace covers the whole work tree. Default: the current folder. */
  cwd?: string;
  /** A new or empty folder that keeps the workspace, for `reopenWorkspace`. Default: a temporary one. */
  folder?: string;
  /** Files whose changes are not reported, such as a log of your own. */
  except?: readonly string[];
  /** Other folders that the agent can write. No program in them is run. */
  writable?: readonly string[];
  /** What needs the workspace, for messages. */
  feature?: string;
}

export const workspaceOptionNames: Record<keyof WorkspaceOptions, true> = {
  cwd: true,
  folder: true,
  except: true,
  writable: true,
  feature: true,
};

const version = 1;

interface Stored extends Omit<Description, "env"> {
  version: number;
  /** A variable that is to be unset is null. */
  env: Record<string, string | null>;
  format: string;
  views: ViewState[];
  writable: readonly string[];
}

/** Takes the first snapshot of the user's own folder. Nothing in the repository is written. */
export async function openWorkspace(options: WorkspaceOptions = {}): Promise<Workspace> {
  refuseUnknownOptions(options, workspaceOptionNames, "`openWorkspace`");
  const { feature = "A workspace" } = options;
  const cwd = resolve(options.cwd ?? ".");
  const context = findGit(cwd, options.writable);
  const repository = await findRepository(context, feature);
  return inNewHome(options, async (home) => {
    const description = { cwd, original: undefined, env: {}, linkTargets: [] };
    const workspace = await startWorkspace({ context, repository, home, description, options });
    const inside = toRawPath(`${pathInside(repository.root, realPath(cwd))}/`);
    if (isAmong(workspace.ignored, inside)) {
      throw new RollcallError("unsupported", `${feature} cannot see changes in ${cwd}, which git ignores.`);
    }
    return workspace.workspace;
  });
}

/** Opens a workspace that was kept in `folder`, with all of its snapshots. The process that made it may have been killed. */
export async function reopenWorkspace(folder: string): Promise<Workspace> {
  const path = realPath(resolve(folder));
  const stored = readJson(path, "workspace") as Stored | undefined;
  if (!stored) throw new RollcallError("invalid-option", `There is no workspace in ${path}.`);
  if (stored.version !== version) {
    throw new RollcallError("unsupported", `The workspace in ${path} was made by a newer Rollcall.`);
  }
  const context = findGit(stored.original ?? stored.root, [stored.root, ...stored.writable]);
  const tree: Tree = {
    views: await Promise.all(
      stored.views.map((state) => new View(context, state, stored.format).readIndex()),
    ),
    objects: new Objects(join(path, "objects"), stored.format),
    ownFolder: ownFolderIn(stored.root, path),
  };
  const env = Object.fromEntries(
    Object.entries(stored.env).map(([name, value]) => [name, value ?? undefined]),
  );
  return createWorkspace({ ...stored, env }, tree, Snapshots.load(tree, path), keptHome(path));
}

/** Gives `make` a folder for a new workspace, and leaves nothing behind if that fails. */
export async function inNewHome(
  { folder, feature = "A workspace" }: WorkspaceOptions,
  make: (home: Home) => Promise<Workspace>,
): Promise<Workspace> {
  let home: Home | undefined;
  try {
    home = folder === undefined ? temporaryHome() : newKeptHome(resolve(folder));
    return await make(home);
  } catch (cause) {
    await home?.remove().catch(() => {});
    if ((cause as NodeJS.ErrnoException).syscall === undefined) throw cause;
    throw new RollcallError("write-failed", `${feature} could not store the files: ${messageOf(cause)}`, {
      cause,
    });
  }
}

function temporaryHome(): Home {
  const { path, remove } = createTemporaryFolder("rollcall-workspace-");
  return { path: realPath(path), isKept: false, remove: () => removeTree(path).then(remove, remove) };
}

function newKeptHome(folder: string): Home {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  // Removing the workspace removes the folder, so it must hold nothing else.
  if (readdirSync(folder).length > 0) {
    throw new RollcallError("invalid-option", `A workspace needs an empty folder, and ${folder} is not.`);
  }
  return keptHome(realPath(folder));
}

const keptHome = (path: string): Home => ({ path, isKept: true, remove: () => removeTree(path) });

export function ownFolderIn(root: string, home: string): string | undefined {
  const inside = pathInside(root, home);
  return inside === undefined ? undefined : `${toRawPath(inside)}/`;
}

interface Start {
  context: GitContext;
  repository: Repository;
  /** The repositories inside it that are known already. */
  inner?: readonly Repository[];
  home: Home;
  description: Pick<Description, "cwd" | "original" | "env" | "linkTargets">;
  options: WorkspaceOptions;
}

export async function startWorkspace(start: Start): Promise<{ workspace: Workspace; ignored: Set<string> }> {
  const { context, repository, home, options } = start;
  const { root, format } = repository;
  const objects = new Objects(join(home.path, "objects"), format);
  const views: View[] = [];
  function createView(part: Repository, prefix: string): View {
    objects.borrowFrom(part.commonFolder);
    const gitFolder = join(home.path, `git-${views.length}`);
    const inside = pathInside(root, part.commonFolder);
    const keepsObjects = inside === undefined || `${inside}/`.startsWith(".git/");
    return View.create(context, part, { prefix, gitFolder, objectFolder: objects.folder, keepsObjects });
  }
  views.push(createView(repository, ""));
  const tree = { views, objects, ownFolder: ownFolderIn(root, home.path) };
  const first = await recordFirst(
    tree,
    async (folder) => {
      const path = join(root, fromRawPath(folder));
      const part =
        start.inner?.find((known) => known.root === path) ?? (await findInnerRepository(context, path));
      return part?.format === format ? createView(part, `${folder}/`) : undefined;
    },
    { isCopy: start.description.original !== undefined },
  );
  const except = (options.except ?? [])
    .flatMap((path) => pathInside(root, resolve(path)) ?? [])
    .map(toRawPath);
  const description = { ...start.description, root, base: repository.head, except };
  const snapshots = await Snapshots.create(tree, home.isKept ? home.path : undefined, first);
  if (home.isKept) {
    const env = Object.fromEntries(
      Object.entries(description.env).map(([name, value]) => [name, value ?? null]),
    );
    const rest = { format, views: views.map(({ state }) => state), writable: options.writable ?? [] };
    // It is written last, so a folder that has it is whole.
    await writeJson(home.path, "workspace", { version, ...description, env, ...rest } satisfies Stored);
  }
  return { workspace: createWorkspace(description, tree, snapshots, home), ignored: new Set(first.ignored) };
}
