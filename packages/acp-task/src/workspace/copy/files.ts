import {
  chmodSync,
  constants,
  copyFileSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  statSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { copyFile, rmdir } from "node:fs/promises";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { setImmediate } from "node:timers/promises";
import { stopIfAborted } from "../git.js";
import {
  ancestorsOf,
  codeOf,
  fromRawPath,
  lookAt,
  onDisk,
  parentOf,
  type RawPath,
  toRawPath,
} from "../paths.js";
import { findEditableInstall, isPythonEnvironment } from "./environment.js";
import type { Relocation } from "./relocation.js";

/** Small files are copied and removed one by one, which is much faster than through the thread pool. */
const filesBetweenPauses = 500;
const largeBytes = 4 * 1024 * 1024;

// Without EXCL the file would be truncated first, which makes ext4 write it out at once.
const copyFlags = constants.COPYFILE_EXCL | constants.COPYFILE_FICLONE;

/** Installers write absolute paths into these. */
const installerFile =
  /(^|\/)node_modules\/(\.bin\/[^/]+|\.[^/]+\.(json|yaml))$|\/site-packages\/([^/]+\.(pth|egg-link)|_[^/]*\.py|[^/]+\/direct_url\.json)$|(^|\/)pyvenv\.cfg$/;
const programFile = /(^|\/)(bin|Scripts)\/[^/]+$/;

/** What the copies of one workspace have in common. */
export interface CopyJob {
  relocation: Relocation;
  /** For the links that were changed: each new target, and what it was. */
  linkTargets: [RawPath, RawPath][];
  /** What was left out, because it would lead back to the original. */
  leadingBack: string[];
  signal?: AbortSignal;
}

/** Copies files byte for byte, so no filter runs. It follows no link. */
export class Copier {
  readonly #from: string;
  readonly #to: string;
  readonly #job: CopyJob;
  readonly #folders = new Map<RawPath, number>();
  readonly #largeFiles: [RawPath, Stats][] = [];
  readonly #links: RawPath[] = [];
  readonly #toRewrite: RawPath[] = [];

  constructor(from: string, to: string, job: CopyJob) {
    this.#from = from;
    this.#to = to;
    this.#job = job;
    mkdirSync(to, { recursive: true });
  }

  /** Copies one file or link, or makes one folder. Returns whether it is a folder. */
  copyOne(path: RawPath): boolean {
    const found = lookAt(onDisk(this.#from, path));
    try {
      if (found?.isDirectory()) {
        mkdirSync(onDisk(this.#to, path));
        this.#folders.set(path, found.mode);
      } else if (found?.isSymbolicLink()) this.#links.push(path);
      else if (found?.isFile() && found.size >= largeBytes) this.#largeFiles.push([path, found]);
      else if (found?.isFile()) {
        copyFileSync(onDisk(this.#from, path), onDisk(this.#to, path), copyFlags);
        this.#finishFile(path, found);
      }
    } catch (error) {
      // It may be asked for twice, or have been removed a moment ago.
      if (codeOf(error) !== "EEXIST" && codeOf(error) !== "ENOENT") throw error;
    }
    return found?.isDirectory() === true && lookAt(onDisk(this.#to, path))?.isDirectory() === true;
  }

  /** Copies a path with all that it holds, apart from git folders and the folder `leftOut`. */
  async copyAll(start: RawPath, leftOut?: RawPath): Promise<void> {
    if (!ancestorsOf(start).every((folder) => this.#folders.has(folder) || this.copyOne(folder))) return;
    const paths = [start];
    for (let count = 1, path = paths.pop(); path !== undefined; path = paths.pop(), count++) {
      if (count % filesBetweenPauses === 0) await pause(this.#job.signal);
      if (`${path}/` === leftOut || !(path === "" || this.copyOne(path))) continue;
      for (const name of readdirSync(onDisk(this.#from, path), "latin1")) {
        if (name !== ".git") paths.push(path === "" ? name : `${path}/${name}`);
      }
    }
  }

  /** Does what had to wait until all folders were there. */
  async finish(): Promise<void> {
    for (const [path, found] of new Map(this.#largeFiles)) {
      stopIfAborted(this.#job.signal);
      if (lookAt(onDisk(this.#to, path))) continue;
      await copyFile(onDisk(this.#from, path), onDisk(this.#to, path), copyFlags);
      this.#finishFile(path, found);
    }
    for (const path of this.#links) {
      if (!lookAt(onDisk(this.#to, path)))
        this.#makeLink(path, readlinkSync(onDisk(this.#from, path), "latin1"));
    }
    for (const path of this.#toRewrite) this.#rewrite(path);
    const usual = statSync(this.#to).mode;
    for (const [path, mode] of [...this.#folders].reverse())
      if (mode !== usual) chmodSync(onDisk(this.#to, path), mode);
  }

  /** For a link that git has put in the copy. */
  relink(path: RawPath): void {
    if (!lookAt(onDisk(this.#to, path))?.isSymbolicLink()) return;
    const target = readlinkSync(onDisk(this.#to, path), "latin1");
    unlinkSync(onDisk(this.#to, path));
    this.#makeLink(path, target);
  }

  #finishFile(path: RawPath, { atimeMs, mtimeMs, size }: Stats): void {
    // Build tools go by these times.
    utimesSync(onDisk(this.#to, path), atimeMs / 1000, mtimeMs / 1000);
    const isProgram =
      programFile.test(path) && isPythonEnvironment(join(this.#from, fromRawPath(parentOf(parentOf(path)))));
    if (size < largeBytes && (isProgram || installerFile.test(path))) this.#toRewrite.push(path);
  }

  #makeLink(path: RawPath, rawTarget: RawPath): void {
    const { relocation, linkTargets, leadingBack } = this.#job;
    const [link, target] = [join(this.#from, fromRawPath(path)), fromRawPath(rawTarget)];
    const reached = resolve(dirname(link), target);
    let wanted = rawTarget;
    if (isAbsolute(target) || climbsOut(path, rawTarget)) {
      const inCopy = relocation.path(reached);
      const install =
        inCopy === undefined && isPythonEnvironment(reached) && findEditableInstall(reached, relocation);
      if (install)
        return void leadingBack.push(`the link ${link} leads to a Python that imports the original`);
      if (inCopy === undefined && relocation.holdsOriginal(reached)) {
        if (isAbsolute(target))
          return void leadingBack.push(`the link ${link} leads to ${target}, which holds the original`);
      } else if (inCopy !== undefined || !isAbsolute(target)) wanted = toRawPath(inCopy ?? reached);
    }
    if (wanted !== rawTarget) linkTargets.push([wanted, rawTarget]);
    // On Windows, only a junction can be made without privileges.
    const isJunction =
      process.platform === "win32" && statSync(link, { throwIfNoEntry: false })?.isDirectory();
    if (isJunction) symlinkSync(relocation.path(reached) ?? reached, onDisk(this.#to, path), "junction");
    else symlinkSync(Buffer.from(wanted, "latin1"), onDisk(this.#to, path));
  }

  #rewrite(path: RawPath): void {
    const { relocation, leadingBack } = this.#job;
    const file = onDisk(this.#to, path);
    const text = readFileSync(file, "latin1");
    const rewritten = relocation.text(text, { raw: true });
    if (rewritten === text) return;
    if (text.includes("\0")) {
      // A launcher on Windows has the path of its Python built in.
      if (!path.endsWith(".exe")) return;
      leadingBack.push(`${join(this.#from, fromRawPath(path))} runs the original's Python`);
      return unlinkSync(file);
    }
    const { mode } = statSync(file);
    unlinkSync(file);
    writeFileSync(file, withWorkingShebang(text, rewritten), { encoding: "latin1", mode });
  }
}

/** Whether a relative link goes above the top on its way. */
function climbsOut(path: RawPath, target: RawPath): boolean {
  let depth = ancestorsOf(path).length;
  return target
    .split(/[\\/]/)
    .some((name) => (depth += name === ".." ? -1 : name === "." || name === "" ? 0 : 1) < 0);
}

/** A first line cannot name a program whose path is long or has a space. This form, which pip uses too, can. */
function withWorkingShebang(original: string, rewritten: string): string {
  const [line = "", program = ""] = /^#!(.*\/python[\d.]*)\n/.exec(rewritten) ?? [];
  if (original.startsWith(line) || (!program.includes(" ") && line.length < 128)) return rewritten;
  const quoted = program.replaceAll(/["$`\\]/g, "\\$&");
  return `#!/bin/sh\n'''exec' "${quoted}" "$0" "$@"\n' '''\n${rewritten.slice(line.length)}`;
}

async function pause(signal?: AbortSignal): Promise<void> {
  await setImmediate();
  stopIfAborted(signal);
}

/** Removes a file or a folder in half the time of `fs.rm`, also where an agent has made parts of it read-only. */
export async function removeTree(root: string): Promise<void> {
  const found = lookAt(root);
  if (!found) return;
  if (!found.isDirectory()) return rmSync(root, { force: true });
  const folders: RawPath[] = [""];
  let count = 0;
  for (const folder of folders) {
    if (((lookAt(onDisk(root, folder))?.mode ?? 0) & 0o700) !== 0o700) chmodSync(onDisk(root, folder), 0o700);
    for (const item of readdirSync(onDisk(root, folder), { encoding: "latin1", withFileTypes: true })) {
      const path = folder === "" ? item.name : `${folder}/${item.name}`;
      if (item.isDirectory()) folders.push(path);
      else unlinkSync(onDisk(root, path));
      if (++count % filesBetweenPauses === 0) await pause();
    }
  }
  for (const folder of folders.reverse()) await rmdir(onDisk(root, folder));
}
