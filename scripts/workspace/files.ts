import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

/** The matching files below `dir`, from there and with forward slashes. */
export function filesUnder(dir: string, pattern: RegExp): string[] {
  if (!existsSync(dir)) return [];
  return readdirSync(dir, { recursive: true, encoding: "utf8" })
    .map((path) => path.replaceAll("\\", "/"))
    .filter((path) => pattern.test(path))
    .sort();
}

/** Writes text as it is, and anything else as JSON. */
export function writeFiles(dir: string, files: Record<string, string | object>): void {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), typeof content === "string" ? content : JSON.stringify(content));
  }
}

/** Makes `source` importable as `name` in `project`, unless something is already. */
export function linkModule(project: string, name: string, source: string): void {
  const link = join(project, "node_modules", name);
  if (existsSync(link)) return;
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(source, link, "junction");
}

/** Lends an empty folder outside the workspace. */
export async function inScratch<T>(use: (dir: string) => T | Promise<T>): Promise<T> {
  const dir = await realpath(await mkdtemp(join(tmpdir(), "rollcall-check-")));
  try {
    return await use(dir);
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
