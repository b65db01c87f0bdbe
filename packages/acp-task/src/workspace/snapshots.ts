import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { RollcallError } from "@rollcall/helpers";
import { type Difference, type Entry, isFolder, isSame } from "./entry.js";
import { writeWhole } from "./output-file.js";
import { isAmong, type RawPath } from "./paths.js";
import { type Recording, recordAgain, type Tree } from "./recorder.js";

/** Names a snapshot of one workspace. It is a plain string, so it can be stored. */
export type SnapshotId = string;

export const firstId: SnapshotId = "first";

/** A recording as its difference from the first one, so that a later one costs little to keep. */
interface Snapshot extends Omit<Recording, "entries"> {
  entries: [RawPath, Entry | null][];
}

/** What the next snapshot builds on. */
interface Progress {
  last: SnapshotId;
  /** The snapshot whose ignored files stay ignored. */
  start: SnapshotId;
  /** The paths that any later snapshot had, and the first did not. */
  added: RawPath[];
}

/** The snapshots of one work tree. With a `folder` they are also written there, for another process to go on with. */
export class Snapshots {
  readonly #tree: Tree;
  readonly #folder: string | undefined;
  readonly #first: Recording;
  readonly #later = new Map<SnapshotId, Snapshot>();
  #progress: Progress = { last: firstId, start: firstId, added: [] };
  #last: Recording;
  #queue: Promise<unknown> = Promise.resolve();

  private constructor(tree: Tree, folder: string | undefined, first: Recording) {
    this.#tree = tree;
    this.#folder = folder;
    this.#first = first;
    this.#last = first;
  }

  static async create(tree: Tree, folder: string | undefined, first: Recording): Promise<Snapshots> {
    const snapshots = new Snapshots(tree, folder, first);
    if (folder !== undefined) await writeJson(folder, firstId, { ...first, entries: [...first.entries] });
    return snapshots;
  }

  static load(tree: Tree, folder: string): Snapshots {
    const first = readJson(folder, firstId) as Snapshot;
    const snapshots = new Snapshots(tree, folder, {
      ...first,
      entries: new Map(first.entries as [RawPath, Entry][]),
    });
    snapshots.#progress = (readJson(folder, "progress") as Progress | undefined) ?? snapshots.#progress;
    snapshots.#last = snapshots.get(snapshots.#progress.last);
    return snapshots;
  }

  /** With `fresh`, what git ignores is judged anew. */
  take(fresh: boolean): Promise<SnapshotId> {
    const taken = this.#queue.then(() => this.#take(fresh));
    this.#queue = taken.catch(() => {});
    return taken;
  }

  get(id: SnapshotId): Recording {
    if (id === firstId) return this.#first;
    const snapshot = this.#find(id);
    if (id === this.#progress.last && this.#last !== this.#first) return this.#last;
    const entries = new Map(this.#first.entries);
    for (const [path, entry] of snapshot.entries) {
      if (entry) entries.set(path, entry);
      else entries.delete(path);
    }
    return { ...snapshot, entries };
  }

  /** A path that one side ignored is left out, since nothing is known of it there. */
  differences(beforeId: SnapshotId, afterId: SnapshotId): Difference[] {
    const sideOf = (id: SnapshotId): Side => {
      const { entries, ignored } = id === firstId ? { ...this.#first, entries: [] } : this.#find(id);
      return { entries: new Map(entries), ignored: new Set(ignored) };
    };
    const [before, after] = [sideOf(beforeId), sideOf(afterId)];
    const entryIn = ({ entries }: Side, path: RawPath) =>
      entries.has(path) ? (entries.get(path) ?? undefined) : this.#first.entries.get(path);
    return [...new Set([...before.entries.keys(), ...after.entries.keys()])].sort().flatMap((path) => {
      const [earlier, later] = [entryIn(before, path), entryIn(after, path)];
      if (isSame(earlier, later)) return [];
      const marked = isFolder(earlier ?? later) ? `${path}/` : path;
      const isUnknown =
        (!earlier && isAmong(before.ignored, marked)) || (!later && isAmong(after.ignored, marked));
      return isUnknown ? [] : { path, before: earlier, after: later };
    });
  }

  async #take(fresh: boolean): Promise<SnapshotId> {
    const first = this.#first.entries;
    const { start } = this.#progress;
    const added = new Set(this.#progress.added);
    const recording = await recordAgain(this.#tree, {
      last: this.#last,
      isKnown: (path) => first.has(path) || added.has(path),
      stillIgnored: new Set(fresh ? [] : (start === firstId ? this.#first : this.#find(start)).ignored),
    });
    const entries: Snapshot["entries"] = [];
    let remaining = 0;
    for (const [path, entry] of recording.entries) {
      const original = first.get(path);
      if (original !== entry) entries.push([path, entry]);
      if (original) remaining++;
      else added.add(path);
    }
    if (remaining < first.size) {
      for (const path of first.keys()) if (!recording.entries.has(path)) entries.push([path, null]);
    }
    const id = randomBytes(6).toString("hex");
    const snapshot = { ...recording, entries };
    const progress = { last: id, start: fresh ? id : start, added: [...added] };
    if (this.#folder !== undefined) {
      await writeJson(this.#folder, id, snapshot);
      await writeJson(this.#folder, "progress", progress);
    }
    this.#later.set(id, snapshot);
    this.#progress = progress;
    this.#last = recording;
    return id;
  }

  #find(id: SnapshotId): Snapshot {
    const isStored = this.#folder !== undefined && /^[\da-f]+$/.test(id);
    const snapshot =
      this.#later.get(id) ?? (isStored ? (readJson(this.#folder as string, id) as Snapshot) : undefined);
    if (!snapshot)
      throw new RollcallError("invalid-option", `This workspace has no snapshot ${JSON.stringify(id)}.`);
    this.#later.set(id, snapshot);
    return snapshot;
  }
}

interface Side {
  entries: ReadonlyMap<RawPath, Entry | null>;
  ignored: ReadonlySet<RawPath>;
}

export function writeJson(folder: string, name: string, value: unknown): Promise<void> {
  const file = { path: join(folder, `${name}.json`), isStream: false };
  return writeWhole(file, async (fd) => writeFileSync(fd, JSON.stringify(value)));
}

export function readJson(folder: string, name: string): unknown {
  const file = join(folder, `${name}.json`);
  return existsSync(file) ? JSON.parse(readFileSync(file, "utf8")) : undefined;
}
