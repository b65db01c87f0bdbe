import { chmodSync, type Dirent, lstatSync, readdirSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import { setImmediate } from "node:timers/promises";
import { realPath } from "@rollcall/acp-client/internal";
import { dependencyFolders, isAtOrUnder } from "./access.js";
import { attempt } from "./attempt.js";
import type { FirstSearch, Listing, Protection } from "./messages.js";

/** A folder can change twice within one tick of its file system's clock, and the coarsest of those ticks every 2 s. */
const tickMs = 2000;
/** A proxy or a host runs in this process too, so the search pauses after this many folders. */
const slice = 200;

/** Finds the protected paths that exist. After the first time, it reads only the folders that have changed. */
export class Search {
  readonly #protection: Protection;
  readonly #names: RegExp;
  readonly #skipped: Set<string>;
  readonly #listed: Set<string>;
  #listings = new Map<string, Listing>();
  /** When the agent could first run. Nothing for the search that comes before that. */
  since: number | undefined;

  constructor(protection: Protection) {
    this.#protection = protection;
    // Matching backwards from the end of a path is several times as fast as trying each of its slashes.
    this.#names = new RegExp(`(?<=${protection.names})`, "iy");
    this.#skipped = new Set(protection.skipped);
    this.#listed = new Set(protection.listed);
  }

  static async first(protection: Protection): Promise<FirstSearch> {
    const [time, search] = [Date.now(), new Search(protection)];
    const found = await search.run();
    return { time, found, listings: [...search.#listings] };
  }

  goOnFrom({ listings }: FirstSearch): void {
    this.#listings = new Map(listings);
  }

  /** The folders of the last search, shallowest first. */
  get folders(): Iterable<string> {
    return this.#listings.keys();
  }

  /** For an entry of a folder that was searched, or that holds a listed path. */
  isProtected(path: string): boolean {
    if (this.#listed.has(path)) return true;
    const root = this.#protection.searched.find((folder) => isAtOrUnder(path, folder));
    return root !== undefined && this.#listings.has(dirname(path)) && this.#hasName(path, root);
  }

  async run(): Promise<string[]> {
    const listings = new Map<string, Listing>();
    const found = new Set<string>();
    for (const root of this.#protection.searched) {
      const queue = [root];
      for (const folder of queue) {
        const listing = this.#list(folder, root);
        if (!listing) continue;
        listings.set(folder, listing);
        for (const path of listing.folders) queue.push(path);
        for (const path of listing.found) found.add(path);
        if (listings.size % slice === 0) await setImmediate();
      }
    }
    this.#listings = listings;
    for (const path of this.#listed) if (lookAt(path)) found.add(firstLinkIn(path));
    return [...found];
  }

  /** The first search leaves this out, to be quicker. */
  stampFolders({ time }: FirstSearch): void {
    for (const [folder, listing] of this.#listings) {
      const stats = lookAt(folder);
      if (stats && stats.ctimeMs < time - tickMs) listing.stamp = stampOf(stats);
    }
  }

  #hasName(path: string, root: string): boolean {
    this.#names.lastIndex = path.length - root.length;
    return this.#names.test(path.slice(root.length)) && !this.#skipped.has(path);
  }

  #list(folder: string, root: string): Listing | undefined {
    if (this.since === undefined) return this.#read(folder, root, undefined);
    const stats = lookAt(folder);
    if (!stats?.isDirectory()) return undefined;
    const known = this.#listings.get(folder);
    if (known?.stamp?.ino === stats.ino && known.stamp.ctimeMs === stats.ctimeMs) return known;
    // An agent could take away our right to look into a folder.
    const isLocked = (stats.mode & 0o500) !== 0o500 && stats.ctimeMs > this.since - tickMs;
    if (isLocked) attempt(() => chmodSync(folder, stats.mode | 0o500));
    return this.#read(folder, root, stats.ctimeMs < Date.now() - tickMs ? stampOf(stats) : undefined);
  }

  #read(folder: string, root: string, stamp: Listing["stamp"]): Listing {
    const listing: Listing = { stamp, folders: [], found: [] };
    const entries: Dirent[] = attempt(() => readdirSync(folder, { withFileTypes: true })) ?? [];
    for (const entry of entries) {
      const path = `${folder}/${entry.name}`;
      if (this.#hasName(path, root) || this.#listed.has(path)) listing.found.push(path);
      else if (entry.isDirectory() && !dependencyFolders.includes(entry.name) && !this.#skipped.has(path)) {
        listing.folders.push(path);
      }
    }
    return listing;
  }
}

function stampOf({ ino, ctimeMs }: Stats): Listing["stamp"] {
  return { ino, ctimeMs };
}

export function lookAt(path: string): Stats | undefined {
  return attempt(() => lstatSync(path, { throwIfNoEntry: false }));
}

/** A listed path leads through no link at the start. If it does now, the link is what has appeared. */
function firstLinkIn(path: string): string {
  const folder = dirname(path);
  return realPath(folder) === folder ? path : firstLinkIn(folder);
}
