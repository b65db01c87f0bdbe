import { existsSync } from "node:fs";
import { realpath, writeFile } from "node:fs/promises";
import { join, relative, resolve, sep } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { createTemporaryFolder } from "@rollcall/helpers";
import type { FileChange } from "../types.js";
import { diffRecordings } from "./diff.js";
import { fromRawPath, git, toRawPath } from "./git.js";
import { type Recorder, type Recording, startRecorder } from "./recorder.js";
import { findRepository, type Repository, refuseOwnFilters } from "./repository.js";
import { isAmong } from "./scan.js";

/** The files of a work tree at one moment: one recording for the repository, and one for each submodule. */
export type Snapshot = readonly Recording[];

/** The snapshots of one work tree. They last until `close`. */
export interface Snapshots {
  /** The top of the work tree. The paths in changes and patches start here. */
  readonly root: string;
  /** The state in which the work tree was found. */
  readonly first: Snapshot;
  take(): Promise<Snapshot>;
  /** With `patchFile`, it also writes a patch that turns `before` into `after`. Swap the two for one that undoes it. */
  changes(before: Snapshot, after: Snapshot, patchFile?: string): Promise<FileChange[]>;
  close(): Promise<void>;
}

export interface SnapshotOptions {
  /** What needs the snapshots, for the error outside a git work tree. */
  feature: string;
  /** Absolute paths of files whose changes are not reported, such as our own output. */
  except?: readonly string[];
  /** Finds the repository that a folder is in. */
  locate?: (folder: string) => Promise<Repository>;
}

/** Takes the first snapshot of the whole work tree that `cwd` is in. Nothing in the repository is written. */
export async function openSnapshots(cwd: string, options: SnapshotOptions): Promise<Snapshots> {
  const { feature, except = [], locate = (path) => findRepository(path, feature) } = options;
  const repository = await locate(cwd);
  const { root } = repository;
  const folder = createTemporaryFolder("rollcall-snapshots-");
  const parts: { prefix: string; recorder: Recorder }[] = [];

  /** Inner repositories whose settings are outside the protected git folder, where a submodule has its own. */
  const untrusted: Repository[] = [];

  async function addPart(part: Repository, prefix: string): Promise<void> {
    if (
      prefix !== "" &&
      !options.locate &&
      pathInside(repository.commonFolder, part.gitFolder) === undefined
    ) {
      untrusted.push(part);
      await refuseOwnFilters(part, feature);
    }
    const recorder = await startRecorder(part, join(folder.path, String(parts.length)));
    parts.push({ prefix, recorder });
    for (const path of recorder.innerRepositories.map(fromRawPath)) {
      await addPart(await locate(resolve(part.root, path)), prefix + path);
    }
  }

  async function changes(before: Snapshot, after: Snapshot, patchFile?: string): Promise<FileChange[]> {
    const file = patchFile && resolve(patchFile);
    if (file) await writeFile(file, "");
    const lists: FileChange[][] = [];
    for (const [index, { prefix, recorder }] of parts.entries()) {
      const leftOut = [...except, ...(file ? [file] : [])].flatMap(
        (path) => pathInside(join(root, prefix), path) ?? [],
      );
      const recordings = { before: before[index] as Recording, after: after[index] as Recording };
      lists.push(
        await diffRecordings({ store: recorder.store, prefix, except: leftOut, ...recordings }, file),
      );
    }
    return lists.flat();
  }

  try {
    await addPart(repository, "");
    const workspace = toRawPath(`${pathInside(root, await realpath(cwd))}/`);
    if (isAmong(parts[0]?.recorder.ignored ?? new Set(), workspace)) {
      throw new RollcallError("unsupported", `${feature} cannot see changes in ${cwd}, which git ignores.`);
    }
  } catch (error) {
    await folder.remove();
    throw error;
  }

  return {
    root,
    first: parts.map(({ recorder }) => recorder.first),
    async take() {
      for (const part of untrusted) if (existsSync(part.gitFolder)) await refuseOwnFilters(part, feature);
      return Promise.all(parts.map(({ recorder }) => recorder.record()));
    },
    changes,
    close: folder.remove,
  };
}

/** Applies all of a patch to the files under `root`, or none of it. The index is left alone. */
export async function applyPatch(root: string, file: string): Promise<void> {
  await git({ cwd: root }, ["apply", "--whitespace=nowarn", resolve(file)]);
}

function pathInside(folder: string, path: string): string | undefined {
  const names = relative(folder, path).split(sep);
  return names[0] === ".." ? undefined : names.join("/");
}
