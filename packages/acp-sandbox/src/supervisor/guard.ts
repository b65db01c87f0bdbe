// Linux can only make a path read-only if something is there, and the mount goes when that is removed or replaced from
// outside. So protected paths are watched: one that appears is moved away, and one that loses its mount stops the sandbox.
import { type FSWatcher, watch } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@rollcall/helpers";
import { isAtOrUnder, isInAny } from "../access.js";
import { attempt } from "../attempt.js";
import type { FirstSearch, FromSupervisor, Identities, Plan } from "../messages.js";
import { lookAt, Search } from "../search.js";
import { identityOf, Original } from "./original.js";
import { inFolder, Quarantine } from "./quarantine.js";
import { deniedByName } from "./runtime-config.js";

/** A watch is a resource of the whole account. Changes in the other folders are found by the regular search. */
const mostWatched = process.platform === "linux" ? 1000 : 20;
const searchEveryMs = 1000;
const searchAfterChangeMs = 20;
const checkWithoutWatchMs = 20;
/** Lets the user's editor or git finish, and the last events arrive. */
const settleMs = 100;

interface Reports {
  send(this: void, message: FromSupervisor): unknown;
  /** Must kill the sandbox before it returns. */
  stop(this: void): void;
}

export class Guard {
  readonly #plan: Plan;
  readonly #reports: Reports;
  readonly #search: Search;
  readonly #quarantine: Quarantine;
  readonly #originals = new Map<string, Original>();
  readonly #watchers = new Map<string, FSWatcher>();
  /** Writable folders, and hidden paths. If one is replaced, so is the mount on it. */
  #roots: Original[] = [];
  #secrets = new Map<string, Original>();
  /** The agent cannot touch these, so whatever happens to them is the user's doing. */
  #denied: string[] = [];
  /** The protected paths that were there at the start. */
  #sealed: string[] = [];
  #lapse: { message: string; hint: string } | undefined;
  #sweeping: Promise<void> = Promise.resolve();
  #next: { timer: NodeJS.Timeout; isSoon: boolean } | undefined;
  #searchMs = 0;
  #isClosing = false;

  constructor(plan: Plan, reports: Reports) {
    this.#plan = plan;
    this.#reports = reports;
    this.#search = new Search(plan.protection);
    this.#quarantine = new Quarantine(plan);
  }

  /** Starts to watch the protected paths that exist. */
  open(first: FirstSearch): Identities {
    const { writable, protection } = this.#plan;
    const { found } = first;
    this.#search.goOnFrom(first);
    this.#sealed = found;
    const originals = found
      .filter((path) => !this.#isInSealedFolder(path))
      .map((path) => new Original(path))
      .filter(({ identity }) => identity !== undefined);
    this.#begin(originals, Date.now());
    if (process.platform === "linux") {
      this.#roots = writable.map((path) => new Original(path));
      this.#secrets = new Map(protection.secrets.map((path) => [path, new Original(path)]));
    }
    const guarded = [...found, ...protection.listed, ...this.#secrets.keys()].map((path) => dirname(path));
    const unwatched = [...new Set([...protection.searched, ...guarded])].filter(
      (folder) => lookAt(folder) && !this.#watch(folder),
    );
    if (unwatched.length > 0) setInterval(() => this.verify(), checkWithoutWatchMs);
    this.#schedule(false);
    return Object.fromEntries(originals.map(({ path, identity = "" }) => [path, identity]));
  }

  /** Work that need not hold up the sandbox's start, but must be done before an agent runs. */
  prepareSweeps(first: FirstSearch): void {
    this.#search.stampFolders(first);
    this.#updateWatches();
  }

  /** Takes over from a guard that was killed. */
  recover(identities: Identities): void {
    this.#sealed = Object.keys(identities);
    this.#begin(
      Object.entries(identities).map(([path, identity]) => new Original(path, identity)),
      0,
    );
  }

  /** Stops the sandbox if a protection has lapsed. */
  verify(): void {
    if (this.#lapse || process.platform !== "linux") return;
    const changed = [...this.#roots, ...this.#originals.values()].find(({ isInPlace }) => !isInPlace);
    const exposed = [...this.#secrets.values()].find(({ path, isInPlace }) => !isInPlace && lookAt(path));
    if (changed) {
      this.#fail(
        `${changed.path} was removed or replaced, which ended its protection`,
        "Run it again, and what is there now is protected.",
      );
    } else if (exposed) {
      const hint = `Run it again, and the new one is hidden. If it holds no secret, add --allow-read ${exposed.path}`;
      this.#fail(`${exposed.path} was created or replaced, and so was no longer hidden`, hint);
    }
  }

  /** Moves away the protected paths that have appeared. */
  sweep(): Promise<void> {
    this.#sweeping = this.#sweeping.then(async () => {
      this.verify();
      if (this.#isClosing) return;
      const start = performance.now();
      const found = await this.#search.run();
      this.#searchMs = performance.now() - start;
      for (const path of found) this.#moveIfNew(path);
      this.#updateWatches();
      this.#schedule(false);
    });
    return this.#sweeping;
  }

  /** The last look, for when no process of the sandbox is left. */
  async close(): Promise<void> {
    this.#isClosing = true;
    await this.#sweeping;
    this.verify();
    if (this.#lapse) await sleep(settleMs);
    for (const path of await this.#search.run()) this.#moveIfNew(path);
    for (const original of this.#originals.values()) if (!original.isInPlace) this.#judge(original);
    if (this.#lapse) await this.#reports.send({ type: "lapsed", ...this.#lapse });
  }

  #begin(originals: readonly Original[], since: number): void {
    this.#search.since = since;
    if (process.platform === "darwin")
      this.#denied = [...deniedByName(this.#plan), ...originals.map(({ path }) => path)];
    else for (const original of originals) this.#originals.set(original.path, original);
  }

  #fail(reason: string, hint: string): void {
    this.#lapse ??= { message: `The sandbox stopped, because ${reason}`, hint };
    this.#reports.stop();
  }

  /** The agent cannot write in a protected folder, such as `.git`, so only the folder itself needs watching. */
  #isInSealedFolder(path: string): boolean {
    const opened = this.#plan.writable.filter((folder) => isAtOrUnder(path, folder));
    return this.#sealed.some(
      (folder) =>
        folder !== path && isAtOrUnder(path, folder) && !opened.some((inner) => isAtOrUnder(inner, folder)),
    );
  }

  /** A folder that the user has made again is one that the agent never had. */
  #isOutOfReach(path: string): boolean {
    return (
      this.#roots.some((root) => isInAny(path, [root.path]) && !root.isInPlace) || this.#denied.includes(path)
    );
  }

  #moveIfNew(path: string): void {
    if (this.#originals.has(path) || this.#isOutOfReach(path) || this.#isInSealedFolder(path)) return;
    const identity = identityOf(path);
    // The user has renamed a folder, and the mounts in it went along. An agent can rename only a link.
    if ([...this.#originals.values()].some((each) => each.identity === identity && each.link === undefined))
      return;
    const moved = this.#take(path);
    if (moved) this.#reports.send({ type: "moved", path, ...moved });
  }

  /** Decides on a path that has lost its mount. */
  #judge(original: Original): void {
    const { path } = original;
    const { gitFolders, protection } = this.#plan;
    const canAskGit =
      gitFolders.length > 0 && !gitFolders.some((folder) => protection.toolFolders.includes(folder));
    if (this.#isOutOfReach(path) || original.wasReplacedByUser(canAskGit)) return;
    const moved = this.#take(path);
    // An agent can remove a link, and a tool cannot do without its settings. Other paths were the user's to remove.
    const mustReturn = original.link !== undefined || isInAny(path, protection.toolFolders);
    if (!moved && original.link === undefined) return;
    let earlier =
      mustReturn && moved && inFolder(dirname(path), () => original.copyTo(basename(path)))
        ? path
        : undefined;
    if (earlier === undefined && original.canBeCopied) {
      const place = this.#quarantine.placeFor(path);
      if (place !== undefined && original.copyTo(place)) earlier = place;
    }
    if (moved) this.#reports.send({ type: "moved", path, ...moved, earlier });
    if (!this.#lapse) return;
    if (moved) this.#lapse.hint = `Get ${path} back as the warning says, and run it again.`;
    else if (earlier) this.#lapse.hint += ` A copy of the link is at ${earlier}`;
  }

  #take(path: string): { to: string; kept: string } | undefined {
    try {
      return this.#quarantine.take(path);
    } catch (error) {
      this.#fail(
        `${path} appeared, and could not be moved away: ${messageOf(error)}`,
        "Read it before you run anything there.",
      );
      return undefined;
    }
  }

  #watch(folder: string): boolean {
    const watcher = attempt(() => watch(folder, (type, name) => this.#onEvent(folder, type, name ?? "")));
    if (watcher)
      this.#watchers.set(
        folder,
        watcher.on("error", () => this.#unwatch(folder)),
      );
    return watcher !== undefined;
  }

  #unwatch(folder: string): void {
    this.#watchers.get(folder)?.close();
    this.#watchers.delete(folder);
  }

  #updateWatches(): void {
    for (const folder of this.#search.folders) {
      if (this.#watchers.size >= mostWatched || !(this.#watchers.has(folder) || this.#watch(folder))) break;
    }
  }

  #onEvent(folder: string, type: string, name: string): void {
    const path = join(folder, name);
    const original = this.#originals.get(path);
    original?.noteEvent(type);
    if (type !== "rename") return;
    // An event of the folder itself carries the folder's name.
    const isOwnEvent = name === basename(folder);
    // A flood of new protected paths must not keep the event of a lapse waiting behind it.
    const isProtected = this.#search.isProtected(path);
    if (original || isOwnEvent || isProtected || this.#secrets.has(path)) this.verify();
    if (isOwnEvent && !lookAt(path)) {
      for (const each of this.#originals.values()) if (dirname(each.path) === folder) each.distrust();
      if (!lookAt(folder)) this.#unwatch(folder);
    }
    if (this.#isClosing) return;
    if (isProtected) this.#moveIfNew(path);
    else if (isInAny(path, this.#plan.protection.searched) && !lookAt(path)?.isFile()) this.#schedule(true);
  }

  /** The longer a search takes, the longer the pause, so that a large repository costs no more than a small one. */
  #schedule(isSoon: boolean): void {
    if (this.#next && (this.#next.isSoon || !isSoon)) return;
    clearTimeout(this.#next?.timer);
    const pause = isSoon
      ? Math.max(searchAfterChangeMs, 10 * this.#searchMs)
      : Math.max(searchEveryMs, 100 * this.#searchMs);
    const timer = setTimeout(() => {
      this.#next = undefined;
      void this.sweep();
    }, pause);
    this.#next = { timer, isSoon };
  }
}
