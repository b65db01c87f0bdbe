import { spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { appendFileSync, chmodSync, lstatSync, mkdirSync, mkdtempSync, renameSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { isAtOrUnder } from "../access.js";
import { attempt } from "../attempt.js";
import type { Plan } from "../messages.js";

/** Keeps what is taken out of the agent's folders, as `DATE-WORKSPACE-ID/NUMBER/PATH`. Nothing is ever deleted. */
export class Quarantine {
  readonly #plan: Plan;
  #folder: string | undefined;
  #count = 0;

  constructor(plan: Plan) {
    this.#plan = plan;
  }

  /** A new place for a version of this path, if the quarantine can be written. */
  placeFor(path: string): string | undefined {
    const { workspace, writable, protection } = this.#plan;
    const root = [workspace, ...writable].find((folder) => folder !== path && isAtOrUnder(path, folder));
    return attempt(() => {
      mkdirSync(protection.quarantine, { recursive: true, mode: 0o700 });
      const name = `${new Date().toISOString().slice(0, 10)}-${basename(workspace).slice(0, 40)}-`;
      this.#folder ??= mkdtempSync(join(protection.quarantine, name));
      const place = join(this.#folder, String(++this.#count), relative(root ?? dirname(path), path));
      mkdirSync(dirname(place), { recursive: true });
      // The user misses the warning if the caller has been killed.
      appendFileSync(join(this.#folder, "origins.jsonl"), `${JSON.stringify({ from: path, to: place })}\n`);
      return place;
    });
  }

  /** Returns nothing if the path has gone meanwhile. Throws if it is there, and cannot be moved. */
  take(path: string): { to: string; kept: string } | undefined {
    return inFolder(dirname(path), () => {
      const name = basename(path);
      const stats = lstatSync(name, { throwIfNoEntry: false });
      if (!stats) return undefined;
      const { mode } = statSync(".");
      if (!(mode & 0o200)) attempt(() => chmodSync(".", mode | 0o200));
      // Under this name no tool runs it, so it is harmless at once, and stays so if it cannot be moved further.
      const aside = `quarantined-${randomBytes(6).toString("hex")}`;
      try {
        renameSync(name, aside);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
        throw error;
      }
      // A folder can only change its parent if it is writable.
      if (stats.isDirectory() && !(stats.mode & 0o200)) attempt(() => chmodSync(aside, stats.mode | 0o200));
      const to = this.placeFor(path);
      if (to !== undefined && move(aside, to)) return { to, kept: this.#folder ?? to };
      return { to: join(dirname(path), aside), kept: dirname(path) };
    });
  }
}

/** `mv` can cross file systems, and unlike a copy of ours it follows no link that is swapped in meanwhile. */
function move(from: string, to: string): boolean {
  try {
    renameSync(from, to);
    return true;
  } catch {
    return spawnSync("mv", ["-f", "--", from, to], { stdio: "ignore" }).status === 0;
  }
}

/**
 * The agent can swap a folder for a link at any moment, to have us move something of the user's. So we step into the
 * folder, check where we are, and name the file from there.
 */
export function inFolder<T>(folder: string, action: () => T): T | undefined {
  const start = attempt(() => process.cwd()) ?? "/";
  try {
    const arrived = attempt(() => {
      process.chdir(folder);
      return process.cwd();
    });
    return arrived === folder ? action() : undefined;
  } finally {
    attempt(() => process.chdir(start));
  }
}
