import { spawnSync } from "node:child_process";
import {
  constants,
  copyFileSync,
  fstatSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
} from "node:fs";
import { basename, dirname } from "node:path";
import { attempt } from "../attempt.js";
import { lookAt } from "../search.js";

/** Linux's flag for a descriptor that only refers to a file. Node has no name for it. */
const O_PATH = 0o10000000;
const largestCompared = 2 ** 24;

/** The device and inode of what is at this path. */
export function identityOf(path: string): string | undefined {
  const stats = attempt(() => lstatSync(path, { bigint: true, throwIfNoEntry: false }));
  return stats && `${stats.dev}:${stats.ino}`;
}

/** What was at a path when the sandbox started. It is held open, so that it can be read after it has been replaced. */
export class Original {
  readonly path: string;
  readonly identity: string | undefined;
  readonly link: string | undefined;
  /** While this is open, no new file can get the same inode. */
  readonly #descriptor: number | undefined;
  /** What has happened at the path since it was first replaced or removed. */
  #events = 0;

  constructor(path: string, identity?: string) {
    this.path = path;
    const canHold = identity === undefined && process.platform === "linux";
    this.#descriptor = canHold ? attempt(() => openSync(path, O_PATH | constants.O_NOFOLLOW)) : undefined;
    this.identity = identity ?? identityOf(path);
    this.link =
      identity === undefined && lookAt(path)?.isSymbolicLink()
        ? attempt(() => readlinkSync(path))
        : undefined;
  }

  get isInPlace(): boolean {
    return identityOf(this.path) === this.identity;
  }

  noteEvent(type: string): void {
    if (this.#events > 0 || type === "rename") this.#events++;
  }

  /** Its folder has gone, and with it the watch that counts the events. */
  distrust(): void {
    this.#events = Number.POSITIVE_INFINITY;
  }

  /**
   * Whether what is at the path now is surely the user's. An agent cannot replace a mounted path, so the first change
   * was the user's, but the agent may have written before it was stopped.
   */
  wasReplacedByUser(canAskGit: boolean): boolean {
    const stats = lookAt(this.path);
    if (!stats?.isFile() || stats.size > largestCompared || this.link !== undefined) return false;
    // An editor's save by renaming, and nothing after it.
    if (this.#events === 1 && stats.nlink === 1) return true;
    const now = attempt(() => readFileSync(this.path));
    const isSame = (other: Buffer | undefined) => other !== undefined && now?.equals(other) === true;
    return (
      isSame(attempt(() => readFileSync(this.#source ?? ""))) || (canAskGit && isSame(this.#committed()))
    );
  }

  /** False if it was a folder, which has lost its contents by now. */
  copyTo(target: string): boolean {
    const source = this.#source;
    return (
      attempt(() => {
        if (this.link !== undefined) symlinkSync(this.link, target);
        else if (source === undefined) return false;
        else copyFileSync(source, target, constants.COPYFILE_EXCL);
        return true;
      }) ?? false
    );
  }

  get canBeCopied(): boolean {
    return this.link !== undefined || this.#source !== undefined;
  }

  get #source(): string | undefined {
    const descriptor = this.#descriptor;
    return descriptor !== undefined && fstatSync(descriptor).isFile()
      ? `/proc/self/fd/${descriptor}`
      : undefined;
  }

  /** What a stash or a checkout would have put there. */
  #committed(): Buffer | undefined {
    const args = [
      "-c",
      "safe.bareRepository=explicit",
      "-c",
      "protocol.allow=never",
      "cat-file",
      "blob",
      `HEAD:./${basename(this.path)}`,
    ];
    const { status, stdout } = spawnSync("git", args, { cwd: dirname(this.path), timeout: 5000 });
    return status === 0 ? stdout : undefined;
  }
}
