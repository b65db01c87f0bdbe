import { existsSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { gitPathsOf, workTreesAround } from "./git-paths.js";
import { absolutePath, linksIn, pathWithin, realPath } from "./paths.js";

/** What makes a tool run commands later, whichever agent is at work. Profiles add the agents' own settings. */
const commonNames = [
  ".git",
  // Hook managers.
  ".githooks",
  ".husky",
  ".huskyrc",
  ".lefthook",
  ".lefthook-local",
  ...["lefthook", ".lefthook", ".config/lefthook"].flatMap((stem) =>
    ["yml", "yaml", "toml", "json", "jsonc"].flatMap((type) => [`${stem}.${type}`, `${stem}-local.${type}`]),
  ),
  ".overcommit.yml",
  ".pre-commit-config.yaml",
  ".pre-commit-config.yml",
  "prek.toml",
  ".simple-git-hooks.json",
  // Editors' tasks, and what a shell runs when it enters the folder.
  ".devcontainer",
  ".envrc",
  ".idea",
  ".vscode",
  ".zed",
  // Read by many agents.
  ".agents",
  ".mcp.json",
];

const inHomeFolder = [
  ".bash_profile",
  ".bashrc",
  ".profile",
  ".zprofile",
  ".zshenv",
  ".zshrc",
  ".config/fish",
  ".gitconfig",
  ".config/git",
  ".config/rollcall",
  ".ssh",
].map((name) => `~/${name}`);

/** Names that vary: a dot folder's settings, as an agent with no profile has them, and some tools' files. */
const variableNames =
  /\.[^/]+\/(?:(?:settings(?:\.local)?|mcp|hooks)\.json|config\.toml|hooks)|[^/]+\.code-workspace|\.(?:husky|lintstaged)rc[^/]*|(?:husky|lint-staged)\.config\.[^/]+|\.?simple-git-hooks\.[^/]+/;
const variableName = new RegExp(`/(?:${variableNames.source})/`);

const isName = (entry: string) => !isAbsolute(entry) && !entry.startsWith("~");

/** Matches a path that ends in a protected name. The path is from a workspace root, with a leading slash. */
export function protectedNamePattern(extra: readonly string[] = []): RegExp {
  const names = [...commonNames, ...extra.filter(isName)].map((name) =>
    name.replace(/^\.\/|\/$/g, "").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"),
  );
  return new RegExp(`/(?:${[...names, variableNames.source].join("|")})$`, "i");
}

/**
 * The absolute paths that are protected in these workspace roots, whether or not they exist.
 * `extra` is `ConnectOptions.protectedPaths`. The policy protects a relative name in every subfolder too.
 */
export async function listProtectedPaths(
  roots: readonly string[],
  extra: readonly string[] = [],
): Promise<string[]> {
  const entries = [...commonNames, ...inHomeFolder, ...extra];
  const named = roots.flatMap((root) => entries.map((entry) => absolutePath(entry, root)));
  const workTrees = new Set(roots.flatMap((root) => workTreesAround(realPath(root))));
  const ofGit = await Promise.all(Array.from(workTrees, gitPathsOf));
  return withLinkTargets([...named, ...ofGit.flat()], roots);
}

/** A hook or a settings file is often a link to an ordinary file of the project. */
function withLinkTargets(paths: readonly string[], roots: readonly string[]): string[] {
  const targets = [...paths, ...paths.flatMap(linksIn)].map((path) => realPath(path));
  // Some tools keep work trees inside their own folder. Such a workspace is not protected as a whole.
  const holdsRoot = (path: string) => roots.some((root) => pathWithin(path, realPath(root)));
  return [...new Set([...paths, ...targets])].filter((path) => !holdsRoot(path));
}

/** Many file systems ignore case, and Windows ignores dots, spaces and a stream's name at a name's end. */
function comparable(path: string): string {
  const names = path.toLowerCase().split(/[/\\]/);
  return `${names.map((name) => name.replace(/(?<=..):.*|(?<![. ])[. ]+$/s, "")).join("/")}/`;
}

/** Tells which paths of one workspace are protected. It remembers what git said, until `forget`. */
export class ProtectedPaths {
  readonly #roots: readonly string[];
  readonly #extra: readonly string[];
  readonly #names: readonly string[];
  /** By work tree. The empty key is the workspace itself. */
  readonly #listed = new Map<string, Promise<string[]>>();

  constructor(roots: readonly string[], extra: readonly string[] = []) {
    this.#roots = roots;
    this.#extra = extra;
    this.#names = [...commonNames, ...extra.filter(isName)];
  }

  /** Call it when a command may have changed git's settings, or made a link. */
  forget(): void {
    this.#listed.clear();
  }

  /** Whether the path is protected, or lies in a protected folder. */
  async includes(path: string): Promise<boolean> {
    const forms = [...new Set([path, realPath(path)])];
    if (forms.some((form) => this.#hasProtectedName(form))) return true;
    const listed = await this.#listedAround(path);
    return forms.map(comparable).some((form) => listed.some((entry) => form.startsWith(entry)));
  }

  /** Whether deleting this folder, or moving one to or from here, could change a protected path. */
  async liesWithin(path: string): Promise<boolean> {
    if (this.#names.some((name) => existsSync(join(path, name)))) return true;
    const folder = comparable(realPath(path));
    return (await this.#listedAround(path)).some((entry) => entry.startsWith(folder));
  }

  #hasProtectedName(path: string): boolean {
    const roots = this.#roots.flatMap((root) => [root, realPath(root)]);
    const relative = roots.flatMap((root) => pathWithin(root, path) ?? []);
    const [shortest = path] = relative.sort((a, b) => a.length - b.length);
    const text = comparable(`/${shortest}`);
    return variableName.test(text) || this.#names.some((name) => text.includes(`/${name.toLowerCase()}/`));
  }

  async #listedAround(path: string): Promise<string[]> {
    const lists = ["", ...workTreesAround(dirname(realPath(path)))].map((workTree) => {
      const list = this.#listed.get(workTree) ?? this.#list(workTree);
      this.#listed.set(workTree, list);
      return list;
    });
    return (await Promise.all(lists)).flat();
  }

  async #list(workTree: string): Promise<string[]> {
    if (!workTree) return (await listProtectedPaths(this.#roots, this.#extra)).map(comparable);
    // That list has the work trees around the roots. This one is for a repository inside the workspace.
    if (this.#roots.some((root) => pathWithin(workTree, realPath(root)) !== undefined)) return [];
    return withLinkTargets(await gitPathsOf(workTree), this.#roots).map(comparable);
  }
}
