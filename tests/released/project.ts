import { readFileSync } from "node:fs";
import { join } from "node:path";
import { workspaceWith } from "../../scripts/test/workspace.js";
import { linkModule } from "../../scripts/workspace/files.js";
import { readPackages } from "../../scripts/workspace/packages.js";
import { run } from "../../scripts/workspace/tools.js";

/** The commits whose stored files must open. */
export const releases = ["49c1184", "17160e2"] as const;

/** That release wrote or read each fixture, in a workspace that they call `/srv/app`. Never write them again. */
export function readFixture(release: (typeof releases)[number], name: string): string {
  return readFileSync(new URL(`fixtures/${release}/${name}`, import.meta.url), "utf8");
}

/** A folder with these files, in which today's built packages are installed. */
export function userProject(files: Record<string, string> = {}): string {
  const project = workspaceWith({ "package.json": { type: "module" }, ...files });
  for (const { name, dir } of readPackages()) linkModule(project, name, dir);
  return project;
}

/** Runs Node with the project as its home folder, and gives its output. */
export function runInProject(project: string, args: readonly string[]): Promise<string> {
  const env = { PATH: process.env.PATH, HOME: project, ROLLCALL_HOME: join(project, "home") };
  return run(process.execPath, args, { cwd: project, env, extendEnv: false });
}
