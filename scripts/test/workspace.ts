import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { writeFiles } from "../workspace/files.js";

/** A folder that holds these files, and a package.json, for as long as the test lasts. */
export function workspaceWith(files: Record<string, string | object>): string {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "rollcall-workspace-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true }));
  writeFiles(dir, { "package.json": { name: "root", private: true }, ...files });
  return dir;
}

/** The files of the package `@rollcall/NAME`. */
export function packageFiles(
  name: string,
  manifest: object,
  files: Record<string, string> = {},
): Record<string, string | object> {
  const all = { "package.json": { name: `@rollcall/${name}`, version: "0.0.0", ...manifest }, ...files };
  return Object.fromEntries(
    Object.entries(all).map(([file, content]) => [`packages/${name}/${file}`, content]),
  );
}
