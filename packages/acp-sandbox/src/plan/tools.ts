import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realPath } from "@rollcall/acp-client/internal";
import { isInAny } from "../access.js";
import { attempt } from "../attempt.js";
import type { CacheStep } from "../inside/caches.js";
import { expandPaths, type Place } from "./place.js";
import { type Toolchain, toolchains } from "./toolchains.js";

/** What the table of toolchains comes to, for one sandbox. */
export interface ToolPlan {
  variables: Record<string, string>;
  options: Record<string, string>;
  steps: CacheStep[];
  /** Each of the user's settings files, and its clean copy. */
  copies: Map<string, string>;
  /** Folders outside the workspace that a tool must be able to write. */
  scratch: string[];
  /** Arguments for bubblewrap. */
  mounts: string[];
}

/** Writes the clean copies of the user's settings. */
export function planTools(place: Place): ToolPlan {
  const plan: ToolPlan = {
    variables: {},
    options: {},
    steps: [],
    copies: new Map(),
    scratch: [],
    mounts: [],
  };
  const { workspace, env, temp, cache } = place;
  const above = foldersAbove(place);
  const near = [workspace, ...above, ...subfoldersOf(workspace)];

  for (const [tool, toolchain] of Object.entries(toolchains)) {
    const { variables, options, settings, store, project, above: inRoot } = toolchain;
    const folders = {
      temp,
      cache,
      store: (store && coverStore(plan, place, tool, store)) ?? `${cache}/${tool}-store`,
    };
    const fill = (text: string) =>
      text.replace(/\{(temp|cache|store)\}/, (_, name: keyof typeof folders) => folders[name]);
    const filled = (values = {}) =>
      Object.fromEntries(Object.entries<string>(values).map(([name, value]) => [name, fill(value)]));
    Object.assign(plan.variables, filled(variables));
    Object.assign(plan.options, filled(options));
    if (settings)
      planSettings(plan, place, tool, { ...settings, copyTo: settings.copyTo && fill(settings.copyTo) });
    if (project && near.some((folder) => existsSync(join(folder, project.marker)))) {
      Object.assign(plan.variables, filled(project.variables));
      for (const { from, to, only } of project.downloads ?? []) {
        const [linkTo] = expandPaths(from, env);
        if (linkTo) plan.steps.push({ path: fill(to), linkTo, only: only?.source });
      }
    }
    const isRoot = (folder: string) => inRoot?.markers.some((name) => existsSync(join(folder, name)));
    const root = [workspace, ...above].find(isRoot);
    if (!inRoot || !root) continue;
    const isClosed = (path: string) => !isInAny(path, [workspace, ...place.allowWrite]);
    if (isClosed(root)) Object.assign(plan.variables, filled(inRoot.variables));
    const scratch = (inRoot.scratch ?? []).map((name) =>
      join(realPath(join(root, dirname(name))), basename(name)),
    );
    plan.scratch.push(...scratch.filter(isClosed).filter(makeScratch));
  }
  return plan;
}

function planSettings(
  plan: ToolPlan,
  place: Place,
  tool: string,
  settings: NonNullable<Toolchain["settings"]>,
): void {
  const { paths, clean, variables = [], copyTo, complete } = settings;
  const { env, workspace, homes, allowRead, allowWrite } = place;
  const isProjectFile = (path: string) =>
    isInAny(path, [workspace]) && !homes.some((home) => isInAny(home, [workspace]));
  const found = expandPaths(paths, env).flatMap((named, index) => {
    const path = place.locate(named);
    const text = path.startsWith("/dev/")
      ? undefined
      : attempt(() => new TextDecoder().decode(readFileSync(path)));
    if (text === undefined) return [];
    // The project's own files are the agent's to read, and so is what the user has allowed.
    if (isProjectFile(resolve(workspace, named)) || isInAny(path, allowRead) || allowWrite.includes(path))
      return { path, text };
    const copy = { path: join(place.folder, `${tool}-settings-${index}`), text: clean(text) };
    writeFileSync(copy.path, copy.text);
    plan.copies.set(path, copy.path);
    return copy;
  });
  const [first] = found;
  if (first) for (const name of variables) plan.variables[name] = first.path;
  if (copyTo) plan.steps.push({ path: copyTo, text: complete ? complete(first?.text ?? "") : first?.text });
}

function coverStore(
  plan: ToolPlan,
  place: Place,
  tool: string,
  { paths, keep }: NonNullable<Toolchain["store"]>,
): string | undefined {
  const [store] = expandPaths(paths, place.env).filter((path) => existsSync(path));
  if (store === undefined) return undefined;
  const real = realPath(store);
  if (isInAny(real, [place.workspace, ...place.allowWrite])) return store;
  if (process.platform !== "linux") return undefined;
  plan.scratch.push(real);
  for (const folder of subfoldersOf(real)) {
    // It lies beside the cache, where no agent can swap it for a link.
    const cover = join(`${place.cache}-${tool}`, basename(folder));
    if (!makeScratch(join(cover, keep))) continue;
    const kept = join(folder, keep);
    plan.mounts.push("--bind", cover, folder, ...(existsSync(kept) ? ["--ro-bind", kept, kept] : []));
  }
  return store;
}

/** From the workspace's parent up to the root of its repository, or without one to just below the home folder. */
function foldersAbove({ workspace, workTree, homes }: Place): string[] {
  const folders = [];
  for (let folder = workspace; folder !== workTree && folder !== "/" && !homes.includes(dirname(folder)); ) {
    folder = dirname(folder);
    folders.push(folder);
  }
  return folders;
}

function subfoldersOf(folder: string): string[] {
  const entries = (attempt(() => readdirSync(folder, { withFileTypes: true })) ?? []).filter((entry) =>
    entry.isDirectory(),
  );
  return entries.slice(0, 50).map(({ name }) => join(folder, name));
}

/** Makes an empty folder. A link there could lead anywhere, so it is not used. */
function makeScratch(path: string): boolean {
  try {
    if (realPath(path) !== path) return false;
    mkdirSync(path, { recursive: true });
    return true;
  } catch {
    return false;
  }
}
