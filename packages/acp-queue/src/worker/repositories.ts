// The repositories that a worker's tasks are copied from.
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createFetcher, findGit, git, hash, removeTree } from "@rollcall/acp-task/internal";
import { RollcallError } from "@rollcall/helpers";
import type { Database } from "../database.js";
import type { Source } from "../work.js";

type Place = { cwd: string; ref: string };

interface Kept {
  folder: string;
  locate(commit: string): Promise<Place>;
  users: number;
}

/** How many are kept that no task uses. */
const spare = 16;

export class Repositories {
  readonly #database: Database;
  readonly #folder: string;
  readonly #signal: AbortSignal;
  /** The one that was used last is last. */
  readonly #kept = new Map<string, Kept>();
  #made = 0;

  constructor(database: Database, folder: string, signal: AbortSignal) {
    this.#database = database;
    this.#folder = folder;
    this.#signal = signal;
  }

  /** A copy borrows its repository's objects, so that stays until `work` has ended. */
  async use<Result>(
    source: Source,
    work: (locate: () => Promise<Place>) => Promise<Result>,
  ): Promise<Result> {
    const key = source.url ?? hash(source);
    const kept = this.#kept.get(key) ?? this.#open(source);
    this.#kept.delete(key);
    this.#kept.set(key, kept);
    kept.users++;
    try {
      return await work(() => kept.locate(source.commit));
    } finally {
      kept.users--;
      const unused = [...this.#kept].filter(([, { users }]) => users === 0).slice(0, -spare);
      for (const [old] of unused) this.#kept.delete(old);
      for (const [, { folder }] of unused) await removeTree(folder).catch(() => {});
    }
  }

  #open(source: Source): Kept {
    const { url } = source;
    const folder = join(this.#folder, String(++this.#made));
    const fetch = createFetcher(folder, this.#signal);
    let unpacked: Promise<Place> | undefined;
    const unpackOnce = () =>
      (unpacked ??= this.#unpack(source, join(folder, source.name)).catch((error: unknown) => {
        unpacked = undefined;
        throw error;
      }));
    return { folder, users: 0, locate: url === undefined ? unpackOnce : (commit) => fetch(url, commit) };
  }

  async #unpack({ commit, subfolder }: Source, root: string): Promise<Place> {
    const database = this.#database;
    const read = () =>
      database.sql<{ bytes: Buffer }>("SELECT bytes FROM rollcall.packs WHERE commit = $1", [commit]);
    const [pack] = await database.patiently(read, this.#signal);
    if (!pack) throw new RollcallError("fetch-failed", `The queue does not hold the commit ${commit}`);
    const cwd = join(root, subfolder);
    await mkdir(cwd, { recursive: true, mode: 0o700 });
    const context = { ...findGit(root), signal: this.#signal };
    const format = commit.length === 40 ? "sha1" : "sha256";
    await git(context, ["init", "--quiet", "--template=", `--object-format=${format}`]);
    await writeFile(join(root, ".git", "shallow"), `${commit}\n`);
    // The agent's folder is writable, so it must be a real one. A tree with a name twice could make it a link too.
    const checks = subfolder ? ["--fsck-objects"] : [];
    await git(context, ["index-pack", "--stdin", ...checks], { input: pack.bytes });
    const kind = await git(context, ["cat-file", "-t", `${commit}:${subfolder}`]).catch(() => "");
    if (kind.trim() !== "tree")
      throw new RollcallError("missing-cwd", `The commit ${commit} has no folder ${subfolder}`);
    return { cwd, ref: commit };
  }
}
