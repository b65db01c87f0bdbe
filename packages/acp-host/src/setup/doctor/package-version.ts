import { readFile, realpath } from "node:fs/promises";
import { join, sep } from "node:path";

/** The version of the npm package that holds this file, for an engine that cannot tell its own. */
export async function packageVersion(file: string, npmPackage: string): Promise<string | undefined> {
  try {
    const path = await realpath(file);
    const folder = join(sep, "node_modules", npmPackage, sep);
    if (!path.includes(folder)) return undefined;
    const manifest = join(path.slice(0, path.lastIndexOf(folder)), folder, "package.json");
    const { version }: { version?: unknown } = JSON.parse(await readFile(manifest, "utf8"));
    return typeof version === "string" ? version : undefined;
  } catch {
    return undefined;
  }
}
