import { readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

const mostLinks = 40;

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}

/** Where a write to this path would land: every link is followed, also one whose target does not exist yet. */
export function realPath(path: string, links = 0): string {
  const missing: string[] = [];
  let existing = path;
  for (; dirname(existing) !== existing; existing = dirname(existing)) {
    try {
      existing = realpathSync.native(existing);
      break;
    } catch {
      missing.push(basename(existing));
    }
  }
  const first = missing.pop();
  if (first === undefined) return existing;
  const rest = missing.reverse().join(sep);
  const target = links < mostLinks ? linkTarget(join(existing, first)) : undefined;
  if (target !== undefined) {
    return realPath(`${isAbsolute(target) ? "" : existing + sep}${target}${rest && sep + rest}`, links + 1);
  }
  const landing = join(existing, first, rest);
  // A `..` behind a missing folder leads back to ones that exist, and those can be links.
  return missing.includes("..") && links < mostLinks ? realPath(landing, links + 1) : landing;
}

export function absolutePath(path: string, cwd: string): string {
  const expanded = /^~(?:[/\\]|$)/.test(path) ? homedir() + path.slice(1) : path;
  // To the system, `link/..` is the parent of the link's target, which tidying the text would hide.
  if (!/(?:^|[/\\])\.\.(?:[/\\]|$)/.test(expanded)) return resolve(cwd, expanded);
  return realPath(isAbsolute(expanded) ? expanded : cwd + sep + expanded);
}

/** The path from `root`, with forward slashes, or nothing when it lies outside. */
export function pathWithin(root: string, path: string): string | undefined {
  const within = relative(root, path);
  const outside = within === ".." || within.startsWith(`..${sep}`) || isAbsolute(within);
  return outside ? undefined : within.replaceAll(sep, "/");
}

export function isInside(path: string, roots: readonly string[]): boolean {
  const real = realPath(path);
  return roots.some((root) => pathWithin(realPath(root), real) !== undefined);
}

export function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}

export function linksIn(folder: string): string[] {
  try {
    const links = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isSymbolicLink());
    return links.map(({ name }) => join(folder, name));
  } catch {
    return [];
  }
}
