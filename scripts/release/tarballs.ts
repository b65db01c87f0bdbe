import { join } from "node:path";
import { writeFiles } from "../workspace/files.js";
import { readPackages, root } from "../workspace/packages.js";
import { run, runTool } from "../workspace/tools.js";

/** Packs every package, as it is built now, into `dir`. Resolves with the tarballs by package name. */
async function packAll(dir: string): Promise<Map<string, string>> {
  const filters = readPackages().map(({ name }) => `--filter=${name}`);
  const args = [...filters, "--config.ignore-scripts=true", "pack", "--json", "--pack-destination", dir];
  const packed = JSON.parse(await runTool("pnpm", args, root)) as { name: string; filename: string }[];
  return new Map(packed.map(({ name, filename }) => [name, filename]));
}

export const quietFlags: readonly string[] = [
  "--no-audit",
  "--no-fund",
  "--prefer-offline",
  "--loglevel=error",
];

/** Makes `project` a user's project, and installs tarballs or URLs there with npm. */
export async function npmInstall(project: string, wanted: Iterable<string>): Promise<void> {
  writeFiles(project, { "package.json": { private: true, type: "module", allowScripts: { bun: true } } });
  const args = ["install", ...quietFlags, ...wanted];
  // Under `pnpm run`, npm would take pnpm's name for its own, which the root's `prepare` goes by.
  await run("npm", args, { cwd: project, env: { npm_config_user_agent: undefined } });
}

/** Installs every package from its tarball into `project`, which should be outside the workspace. */
export async function installPacked(project: string): Promise<Map<string, string>> {
  const tarballs = await packAll(join(project, "tarballs"));
  await npmInstall(project, tarballs.values());
  return tarballs;
}
