import { readdirSync } from "node:fs";
import { hasBytes, isFolder } from "./entry.js";
import { lookAt, onDisk, type RawPath } from "./paths.js";
import type { Disk } from "./write-back.js";

const maxNames = 20_000;
const maxSizes = 2000;

/** Tools can fill these again, so nothing in them is anyone's only copy. */
const toolFolder =
  /(^|\/)(node_modules|__pycache__|\.?venv|[^/]+\.egg-info|\.(cache|turbo|next|nuxt|svelte-kit|gradle|tox|(pytest|mypy|ruff)_cache))\//;
/** Every build replaces the files in these, so only the loss of the whole folder counts. */
const buildFolder = /(^|\/)(dist|build|out|target|obj|coverage)\/$/;

/**
 * Ignored files are in no snapshot. This much is noted of them, so that an undo can tell that one has vanished: each
 * path, with the size of a file where that was looked up. A folder has a final slash.
 */
export type IgnoredFiles = readonly (readonly [RawPath, number?])[];

/** Lists these outermost ignored paths and what is in them, the shallowest first and up to a limit. */
export function noteIgnored(root: string, outermost: readonly RawPath[]): IgnoredFiles {
  const paths = outermost.filter((path) => !toolFolder.test(path));
  const noted: [RawPath, number?][] = [];
  for (const path of paths) {
    try {
      const isFile = !path.endsWith("/");
      noted.push(isFile && noted.length < maxSizes ? [path, lookAt(onDisk(root, path))?.size ?? -1] : [path]);
      if (isFile || buildFolder.test(path) || paths.length >= maxNames) continue;
      for (const item of readdirSync(onDisk(root, path), { encoding: "latin1", withFileTypes: true })) {
        const inner = path + item.name + (item.isDirectory() ? "/" : "");
        if (paths.length < maxNames && !toolFolder.test(inner)) paths.push(inner);
      }
    } catch {
      // It is gone already, or is not ours to read.
    }
  }
  return noted;
}

/** Which of the files that were noted at `time` are gone now, and which have changed. */
export function findLost(
  disk: Disk,
  noted: IgnoredFiles,
  time: number,
): Record<"vanished" | "edited", IgnoredFiles> {
  const lost: Record<"vanished" | "edited", IgnoredFiles[number][]> = { vanished: [], edited: [] };
  for (const item of noted) {
    const [path] = item;
    try {
      const found = disk.at(path.replace(/\/$/, ""));
      if (!found || isFolder(found) !== path.endsWith("/")) lost.vanished.push(item);
      else if (hasBytes(found) && found.ctimeMs > time) lost.edited.push(item);
    } catch {
      lost.vanished.push(item);
    }
  }
  return lost;
}
