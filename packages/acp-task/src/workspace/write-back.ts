import { randomBytes } from "node:crypto";
import {
  closeSync,
  fchmodSync,
  fsync,
  lchownSync,
  openSync,
  readdirSync,
  readlinkSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { promisify } from "node:util";
import { RollcallError } from "@rollcall/helpers";
import pMap from "p-map";
import { type Content, hasBytes, isFolder, isLink } from "./entry.js";
import { readPlainFile } from "./objects.js";
import { ancestorsOf, listPaths, lookAt, onDisk, parentOf, type RawPath } from "./paths.js";
import { refuseLinksOnTheWay, type Step, toSeen } from "./steps.js";
import { transact } from "./transaction.js";

/** A busy disk takes as long to flush many files together as to flush one. */
const draftsAtOnce = 16;

/** What a path is to become. Without `wanted` it is removed, but a folder that still holds something stays. */
export interface Write<Wanted extends Content = Content> {
  path: RawPath;
  wanted?: Wanted;
}

/** Looks at a work tree without following any link. What lies behind one is not in the work tree. */
export class Disk {
  readonly root: string;
  readonly #seen = new Map<RawPath, Stats | undefined>();
  readonly #names = new Map<RawPath, Set<string>>();

  constructor(root: string) {
    this.root = root;
  }

  at(path: RawPath): Stats | undefined {
    if (!this.#seen.has(path)) {
      // The name is looked up in its folder, since some disks would give `a.txt` for `A.txt`.
      const isThere = path === "" || this.namesIn(parentOf(path)).has(path.slice(path.lastIndexOf("/") + 1));
      this.#seen.set(path, isThere ? lookAt(onDisk(this.root, path)) : undefined);
    }
    return this.#seen.get(path);
  }

  namesIn(folder: RawPath): Set<string> {
    const names =
      this.#names.get(folder) ??
      new Set(isFolder(this.at(folder)) ? readdirSync(onDisk(this.root, folder), "latin1") : []);
    this.#names.set(folder, names);
    return names;
  }

  /** A file's content, or a link's target. */
  bytesAt(path: RawPath): Buffer | undefined {
    const found = this.at(path);
    if (!hasBytes(found)) return undefined;
    return isLink(found)
      ? readlinkSync(onDisk(this.root, path), "buffer")
      : readPlainFile(onDisk(this.root, path));
  }
}

export function conflictError(paths: readonly RawPath[], what = "have changed since"): RollcallError {
  return new RollcallError("conflict", `These ${what}, so nothing was changed: ${listPaths(paths)}`);
}

/**
 * Makes all of the writes, or none. The caller has made sure that what `disk` saw at their paths may be replaced.
 * `read` gives the bytes of the files and links.
 */
export async function writeBack<Wanted extends Content>(
  disk: Disk,
  writes: readonly Write<Wanted>[],
  read: (items: readonly Wanted[]) => AsyncIterable<[Wanted, Buffer]>,
): Promise<void> {
  const { root } = disk;
  const steps = planSteps(disk, writes);
  if (steps.length === 0) return;
  const wantedAt = new Map(writes.map(({ path, wanted }) => [path, wanted as Wanted]));
  const drafts = steps.flatMap((step) =>
    step.type === "put" ? { ...(wantedAt.get(step.path) as Wanted), step } : [],
  );
  async function draft([item, bytes]: [Wanted, Buffer]): Promise<void> {
    const { mode, step } = item as (typeof drafts)[number];
    refuseLinksOnTheWay(root, step.draft);
    await writeDraft(onDisk(root, step.draft), mode, bytes);
    keepOwner(onDisk(root, step.draft), disk.at(step.path) ?? disk.at(parentOf(step.draft)));
  }
  await transact(root, steps, () => pMap(read(drafts), draft, { concurrency: draftsAtOnce }));
  for (const { type, path } of steps) if (type === "make-folder") keepOwner(onDisk(root, path), disk.at(""));
}

function planSteps(disk: Disk, writes: readonly Write[]): Step[] {
  const wantedAt = new Map(writes.map(({ path, wanted }) => [path, wanted]));
  const byDepth = [...wantedAt.keys()].sort();
  const blocked = new Set<RawPath>();

  const removed = new Set<RawPath>();
  for (const path of byDepth.toReversed()) {
    const [found, wanted] = [disk.at(path), wantedAt.get(path)];
    if (!found || (isFolder(found) && isFolder(wanted))) continue;
    if ([...disk.namesIn(path)].every((name) => removed.has(`${path}/${name}`))) removed.add(path);
    else if (wanted) blocked.add(path);
  }
  const made = new Set<RawPath>();
  for (const path of byDepth) {
    const wanted = wantedAt.get(path);
    for (const folder of wanted ? ancestorsOf(isFolder(wanted) ? `${path}/` : path) : []) {
      const found = removed.has(folder) ? undefined : disk.at(folder);
      if (!found) made.add(folder);
      else if (!isFolder(found)) blocked.add(folder);
    }
  }
  if (blocked.size > 0) throw conflictError([...blocked], "are in the way");

  const tag = randomBytes(4).toString("hex");
  let count = 0;
  /** A free name in the nearest folder that is there all along, and so on the same file system. */
  function spareName(path: RawPath, ending: string): RawPath {
    const folder = ancestorsOf(path).findLast((up) => isFolder(disk.at(up)) && !removed.has(up));
    return `${folder === undefined ? "" : `${folder}/`}.rollcall-${tag}-${count++}.${ending}`;
  }
  const permissionsOf = (content: Pick<Content, "mode"> | undefined) => (content?.mode ?? 0o755) & 0o7777;
  const setAside = (path: RawPath) =>
    ({ type: "set-aside", path, backup: spareName(path, "old"), seen: toSeen(disk.at(path)) }) as const;
  const remove = (path: RawPath): Step =>
    isFolder(disk.at(path))
      ? { type: "remove-folder", path, mode: permissionsOf(disk.at(path)) }
      : setAside(path);
  /** Such a file is set aside only just before its draft is put there, so that nobody finds it missing. */
  const isReplaced = (path: RawPath) =>
    hasBytes(disk.at(path)) && hasBytes(wantedAt.get(path)) && !removed.has(parentOf(path));
  return [
    ...[...removed].filter((path) => !isReplaced(path)).map(remove),
    ...[...made].sort().map((path): Step => ({ type: "make-folder", path })),
    ...byDepth
      .filter((path) => hasBytes(wantedAt.get(path)))
      .flatMap((path): Step[] => {
        const put = { type: "put", path, draft: spareName(path, "new") } as const;
        const aside = isReplaced(path) ? setAside(path) : undefined;
        return aside ? [aside, { ...put, backup: aside.backup }] : [put];
      }),
    // A folder's mode comes last, since it may forbid writing there.
    ...byDepth
      .toReversed()
      .filter((path) => isFolder(wantedAt.get(path)) && wantedAt.get(path)?.mode !== disk.at(path)?.mode)
      .map((path): Step => {
        const oldMode = permissionsOf(made.has(path) ? undefined : disk.at(path));
        return { type: "set-mode", path, mode: permissionsOf(wantedAt.get(path)), oldMode };
      }),
  ];
}

async function writeDraft(path: string | Buffer, mode: number, bytes: Buffer): Promise<void> {
  if (isLink({ mode })) return symlinkSync(bytes, path);
  const file = openSync(path, "wx", 0o600);
  try {
    writeFileSync(file, bytes);
    fchmodSync(file, mode & 0o7777);
    // Some file systems say only now that they are full.
    await promisify(fsync)(file);
  } finally {
    closeSync(file);
  }
}

/** Root must not take another user's files from them. */
function keepOwner(path: string | Buffer, model: Stats | undefined): void {
  if (!model || process.geteuid?.() !== 0 || model.uid + model.gid === 0) return;
  try {
    lchownSync(path, model.uid, model.gid);
  } catch {
    // In a container, the owner may be one that root cannot give files to.
  }
}
