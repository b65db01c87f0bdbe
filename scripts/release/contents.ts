import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isBundled, readManifest, root, shipsNotices } from "../workspace/packages.js";
import { runTool } from "../workspace/tools.js";
import { noticesFile } from "./notices.js";

const expected = /^(package\.json|README\.md|LICENSE|CHANGELOG\.md|dist|node_modules|.*\.schema\.json)$/;

/** Finds what an installed package lacks, or should not hold. */
export function contentFaults(installed: string): string[] {
  const manifest = readManifest(installed);
  const { description, keywords, license, engines } = manifest;
  const { license: ours, engines: supported } = readManifest(root);
  const bundles = isBundled(manifest) || shipsNotices(manifest);
  const needed = ["README.md", "LICENSE", ...(bundles ? [`dist/${noticesFile}`] : [])];
  return [
    ...needed.filter((file) => !existsSync(join(installed, file))).map((file) => `has no ${file}`),
    ...readdirSync(installed).flatMap((file) => (expected.test(file) ? [] : `should not ship ${file}`)),
    ...(description ? [] : ["has no description"]),
    ...(keywords?.length ? [] : ["has no keywords"]),
    ...(license === ours ? [] : [`its license is not ${ours}`]),
    ...(engines?.node === supported?.node ? [] : [`its engines.node is not ${supported?.node}`]),
  ];
}

/** Rejects with what publint or "Are the types wrong?" finds. */
export async function lintTarball(tarball: string): Promise<void> {
  await runTool("publint", ["run", tarball, "--strict"], root);
  await runTool("attw", [tarball, "--profile", "esm-only", "--no-definitely-typed", "--no-color"], root);
}
