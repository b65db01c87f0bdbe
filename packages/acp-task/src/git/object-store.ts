import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { type GitContext, git, type RawPath, splitEntries } from "./git.js";
import type { Repository } from "./repository.js";
import type { Entry } from "./scan.js";

/** Git's objects and indexes in a folder of ours. It sees the repository's objects, and never adds to them. */
export class ObjectStore {
  readonly #repository: Repository;
  readonly #folder: string;
  #indexCount = 0;

  private constructor(repository: Repository, folder: string) {
    this.#repository = repository;
    this.#folder = folder;
  }

  static async create(repository: Repository, folder: string): Promise<ObjectStore> {
    await mkdir(join(folder, "objects", "info"), { recursive: true });
    await mkdir(join(folder, "empty"));
    await writeFile(join(folder, "objects", "info", "alternates"), `${repository.commonFolder}/objects\n`);
    return new ObjectStore(repository, folder);
  }

  /** Where git runs with this store and, unless one is given, a new and empty index. */
  newContext(
    workTree: string = this.#repository.root,
    indexFile: string = join(this.#folder, `index-${this.#indexCount++}`),
  ): GitContext & { indexFile: string } {
    // An agent can delete a whole submodule, and an empty folder then stands in for it.
    const cwd = existsSync(workTree) ? workTree : join(this.#folder, "empty");
    const env = {
      GIT_DIR: this.#repository.gitFolder,
      GIT_WORK_TREE: cwd,
      GIT_INDEX_FILE: indexFile,
      GIT_OBJECT_DIRECTORY: join(this.#folder, "objects"),
      // A partial clone would fetch what is missing, with programs that its settings name.
      GIT_ALLOW_PROTOCOL: "none",
    };
    return { cwd, env, indexFile };
  }

  /** Stores files as `git add` would. What it makes of line endings and modes depends on their `indexed` entries. */
  async addFiles(
    paths: readonly RawPath[],
    indexed: ReadonlyMap<RawPath, Entry>,
  ): Promise<Map<RawPath, Entry>> {
    if (paths.length === 0) return new Map();
    const context = await this.#indexOf(paths.map((path) => [path, indexed.get(path)]));
    await git(context, ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], { lines: paths });
    const lines = splitEntries(await git(context, ["ls-files", "-z", "--stage"]));
    return new Map(
      lines.map((line) => [line.slice(line.indexOf("\t") + 1), line.slice(0, line.indexOf(" 0\t"))]),
    );
  }

  /** Resolves with the id of a tree that has these files. One without an entry is left out. */
  async writeTree(files: readonly [RawPath, Entry | undefined][]): Promise<string> {
    return (await git(await this.#indexOf(files), ["write-tree", "--missing-ok"])).trim();
  }

  async #indexOf(files: readonly [RawPath, Entry | undefined][]): Promise<GitContext> {
    const context = this.newContext();
    const lines = files.flatMap(([path, entry]) => (entry === undefined ? [] : `${entry}\t${path}`));
    if (lines.length > 0) await git(context, ["update-index", "-z", "--index-info"], { lines });
    return context;
  }
}
