import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root: string = fileURLToPath(new URL("../..", import.meta.url));

export interface Manifest {
  name: string;
  version: string;
  description?: string;
  keywords?: string[];
  license?: string;
  engines?: { node?: string };
  scripts?: { build?: string };
  bin?: Record<string, string>;
  exports?: Record<string, string | { types: string; default: string }>;
  dependencies?: Record<string, string>;
  peerDependencies?: Record<string, string>;
  devDependencies?: Record<string, string>;
}

export interface Package {
  name: string;
  /** From the workspace's root, with forward slashes. */
  folder: string;
  dir: string;
  manifest: Manifest;
}

export function readManifest(dir: string): Manifest {
  return JSON.parse(readFileSync(join(dir, "package.json"), "utf8")) as Manifest;
}

/** The packages that are published. */
export function readPackages(workspace: string = root): Package[] {
  return ["packages", "apps"]
    .filter((group) => existsSync(join(workspace, group)))
    .flatMap((group) => readdirSync(join(workspace, group)).map((name) => `${group}/${name}`))
    .filter((folder) => existsSync(join(workspace, folder, "package.json")))
    .map((folder) => {
      const dir = join(workspace, folder);
      const manifest = readManifest(dir);
      return { name: manifest.name, folder, dir, manifest };
    });
}

/** What can be imported from a package as code, and where its types are. */
export function entryPoints({ name, exports = {} }: Manifest): { specifier: string; types: string }[] {
  return Object.entries(exports).flatMap(([path, target]) =>
    typeof target === "string" ? [] : { specifier: name + path.slice(1), types: target.types },
  );
}

/** A command exports nothing, and carries its dev dependencies in its bundle. */
export function isBundled({ bin, exports }: Manifest): boolean {
  return bin !== undefined && exports === undefined;
}

/** tsup bundles any dev dependency that the source imports, which obliges the build to ship its licence. */
export function shipsNotices({ scripts }: Manifest): boolean {
  return scripts?.build?.includes("write-notices") ?? false;
}

/** The package that an import names: `zod` for `zod/mini`. */
export function packageOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}

/** `start`, and all that `next` leads to from there. */
export function closure(start: Iterable<string>, next: (name: string) => Iterable<string>): Set<string> {
  const reached = new Set(start);
  for (const name of reached) for (const other of next(name)) reached.add(other);
  return reached;
}
