import { existsSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { dirname, isAbsolute, join, normalize, resolve, sep } from "node:path";
import type Picomatch from "picomatch";
import { absolutePath, isFolder, isInside, linksIn, pathWithin, realPath } from "./paths.js";

export interface PathMatcher {
  /** By where the path really leads. A relative pattern holds inside the workspace roots alone. */
  allows(path: string): boolean;
  /** By the path as written too, and a pattern with no slash holds in every folder. */
  denies(path: string): boolean;
  /** Whether it is a folder in which something could be denied. */
  mayHold(path: string): boolean;
}

const slashed = (path: string) => path.replaceAll(sep, "/");

/** Folders have names such as `(shop)` and `[...slug]`, which a glob would read as a group and a class. */
function readings(glob: string): string[] {
  const asNames = glob.replace(/[()[\]{}|]/g, "\\$&");
  return [asNames, /[?*+@!]\(/.test(glob) ? glob : glob.replace(/[()|]/g, "\\$&")];
}

export async function pathMatcher(pattern: string, roots: readonly string[]): Promise<PathMatcher> {
  const { default: picomatch } = await import("picomatch");
  const [cwd = "."] = roots;
  const anchored =
    isAbsolute(pattern) || /^~(?:[/\\]|$)/.test(pattern) || /^\.\.(?:[/\\]|$)/.test(normalize(pattern));
  const written = slashed(anchored ? absolutePath(pattern, cwd) : normalize(pattern)).replace(
    /(?<=.)\/$/,
    "",
  );
  const globs = anchored ? [written, slashed(realPath(written))] : [written === "." ? "**" : written];
  const compile = (patterns: string[], nocase: boolean) =>
    picomatch(
      patterns.flatMap(readings).flatMap((glob) => [glob, `${glob}/**`]),
      { dot: true, nonegate: true, nocase },
    );
  const allowed = compile(globs, process.platform === "win32");
  // What a rule names can be a link, as `.env` often is. Then the rule covers the link's target too.
  const targets = anchored ? [] : roots.flatMap((root) => linkTargets(root, written, picomatch));
  const deniedGlobs = [...(written.includes("/") ? [] : [`**/${written}`]), ...globs, ...targets];
  const denied = compile(deniedGlobs, process.platform !== "linux");

  const allRoots = [...roots, ...roots.map((root) => realPath(root))];
  const forms = (path: string) =>
    anchored ? [slashed(path)] : allRoots.flatMap((root) => pathWithin(root, path) || []);
  return {
    allows: (path) => forms(realPath(path)).some((form) => allowed(form)),
    denies: (path) =>
      [path, realPath(path)].some((each) => [...forms(each), slashed(each)].some((form) => denied(form))),
    mayHold: (path) =>
      isFolder(path) &&
      deniedGlobs.some((glob) => {
        if (glob.startsWith("**")) return true;
        const bases = roots.map((root) => resolve(root, picomatch.scan(glob).base));
        return isInside(path, bases) || bases.some((base) => isInside(base, [path]));
      }),
  };
}

/** The files and folders that a deny rule covers now. A search does not enter `.git` or `node_modules`. */
export async function findDenied(pattern: string, root: string): Promise<string[]> {
  const { default: picomatch } = await import("picomatch");
  const matcher = await pathMatcher(pattern, [root]);
  async function search(path: string, isSearched: boolean): Promise<string[]> {
    if (matcher.denies(path)) return existsSync(path) ? [path] : [];
    const entries = isSearched ? await readdir(path, { withFileTypes: true }).catch(() => []) : [];
    const found = entries.map((entry) =>
      search(join(path, entry.name), entry.isDirectory() && !/^(?:\.git|node_modules)$/.test(entry.name)),
    );
    return (await Promise.all(found)).flat();
  }
  return search(pattern.includes("/") ? absolutePath(picomatch.scan(pattern).base, root) : root, true);
}

/** Where a relative pattern leads through a link: one in its fixed start, or one that its last name matches. */
function linkTargets(root: string, glob: string, picomatch: typeof Picomatch): string[] {
  const path = join(realPath(root), glob);
  const isMatch = picomatch(readings(glob), { dot: true, nonegate: true });
  const links = linksIn(dirname(path)).filter((link) => isMatch(pathWithin(realPath(root), link) ?? link));
  return [path, ...links].flatMap((each) => (realPath(each) === each ? [] : slashed(realPath(each))));
}
