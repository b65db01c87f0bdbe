import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RollcallError } from "@rollcall/helpers";
import { type Difference, type Entry, isFolder, isSame } from "./entry.js";
import { writeWhole } from "./output-file.js";
import { isAmong, type RawPath } from "./paths.js";
import { entryIn, type Recording, recordAgain, type Tree } from "./recorder.js";

/** Names a snapshot of one workspace. It is a plain string, so it can be stored. */
export type SnapshotId = string;

export const firstId: SnapshotId = "first";

/** What the next snapshot builds on. */
interface Progress {
  last: SnapshotId;
  /** The snapshot whose ignored files stay ignored. */
  start: SnapshotId;
  /** The paths that any snapshot has an entry for. */
  known: RawPath[];
}

interface StoredRecording extends Omit<Recording, "entries"> {
  entries: [RawPath, Entry | null][];
}

/** The snapshots of one work tree. With a `folder` they are also written there, for another process to go on with. */
export class Snapshots {
  readonly #tree: Tree;
  readonly #folder: string | undefined;
  readonly #recordings = new Map<SnapshotId, Recording>();
  #progress: Progress = { last: firstId, start: firstId, known: [] };
  #queue: Promise<unknown> = Promise.resolve();

  private constructor(tree: Tree, folder: string | undefined) {
    this.#tree = tree;
    this.#folder = folder;
  }

  static async create(tree: Tree, folder: string | undefined, first: Recording): Promise<Snapshots> {
    const snapshots = new Snapshots(tree, folder);
    for (const { state, indexed } of folder === undefined ? [] : tree.views) {
      writeFileSync(join(state.gitFolder, "stats"), indexed.stats);
    }
    await snapshots.#add(firstId, first, true);
    return snapshots;
  }

  static load(tree: Tree, folder: string): Snapshots {
    const snapshots = new Snapshots(tree, folder);
    for (const { state, indexed } of tree.views) {
      new Uint8Array(indexed.stats.buffer).set(readFileSync(join(state.gitFolder, "stats")));
    }
    snapshots.#progress = readJson(folder, "progress") as Progress;
    return snapshots;
  }

  /** With `fresh`, what git ignores is judged anew. */
  take(fresh: boolean): Promise<SnapshotId> {
    const taken = this.#queue.then(async () => {
      const { last, start } = this.#progress;
      const known = new Set(this.#progress.known);
      const recording = await recordAgain(this.#tree, {
        last: this.get(last),
        isKnown: (path) => known.has(path),
        stillIgnored: new Set(fresh ? [] : this.get(start).ignored),
      });
      return this.#add(randomBytes(6).toString("hex"), recording, fresh);
    });
    this.#queue = taken.catch(() => {});
    return taken;
  }

  get(id: SnapshotId): Recording {
    const recording = this.#recordings.get(id);
    if (recording) return recording;
    const mayBeStored = this.#folder !== undefined && /^(first|[\da-f]+)$/.test(id);
    const stored = mayBeStored && (readJson(this.#folder as string, id) as StoredRecording | undefined);
    if (!stored)
      throw new RollcallError("invalid-option", `This workspace has no snapshot ${JSON.stringify(id)}.`);
    this.#recordings.set(id, { ...stored, entries: new Map(stored.entries) });
    return this.get(id);
  }

  /** A path that one side ignored is left out, since nothing is known of it there. */
  differences(beforeId: SnapshotId, afterId: SnapshotId): Difference[] {
    const [before, after] = [this.get(beforeId), this.get(afterId)];
    const [ignoredBefore, ignoredAfter] = [new Set(before.ignored), new Set(after.ignored)];
    return [...new Set([...before.entries.keys(), ...after.entries.keys()])].sort().flatMap((path) => {
      const [earlier, later] = [entryIn(this.#tree, before, path), entryIn(this.#tree, after, path)];
      if (isSame(earlier, later)) return [];
      const marked = isFolder(earlier ?? later) ? `${path}/` : path;
      const isUnknown =
        (!earlier && isAmong(ignoredBefore, marked)) || (!later && isAmong(ignoredAfter, marked));
      return isUnknown ? [] : { path, before: earlier, after: later };
    });
  }

  async #add(id: SnapshotId, recording: Recording, isStart: boolean): Promise<SnapshotId> {
    const known = [...new Set([...this.#progress.known, ...recording.entries.keys()])];
    const progress = { last: id, start: isStart ? id : this.#progress.start, known };
    if (this.#folder !== undefined) {
      await writeJson(this.#folder, id, { ...recording, entries: [...recording.entries] });
      await writeJson(this.#folder, "progress", progress);
    }
    this.#recordings.set(id, recording);
    this.#progress = progress;
    return id;
  }
}

/** The objects that these files point to are not flushed either. */
export function writeJson(folder: string, name: string, value: unknown): Promise<void> {
  const file = { path: join(folder, `${name}.json`), isStream: false };
  return writeWhole(file, async (fd) => writeFileSync(fd, JSON.stringify(value)), { flush: false });
}

export function readJson(folder: string, name: string): unknown {
  const file = join(folder, `${name}.json`);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}
