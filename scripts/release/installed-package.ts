import { join } from "node:path";
import { parseSync } from "oxc-parser";
import type { Example } from "../checks/docs/pages.js";
import { importsIn } from "../checks/source/syntax.js";
import { inScratch, linkModule } from "../workspace/files.js";
import { closure, type Package, packageOf } from "../workspace/packages.js";
import { declarationErrors, exampleFaults, loadEntryPoints } from "./as-user.js";
import { contentFaults, lintTarball } from "./contents.js";
import { npmInstall } from "./tarballs.js";

export interface Release {
  packages: readonly Package[];
  tarballs: ReadonlyMap<string, string>;
  /** A project in which all the tarballs are installed. */
  everything: string;
  /** The folder of each Node to try. */
  nodeBins: readonly string[];
}

/** Installs a package with only what it depends on, and uses it as its README says. */
export function checkInstalled(release: Release, { name, manifest }: Package, examples: readonly Example[]) {
  return inScratch(async (project): Promise<string[]> => {
    await lintTarball(release.tarballs.get(name) ?? name);
    await npmInstall(project, tarballsNeeded(release, name));
    const faults = contentFaults(join(project, "node_modules", name));
    if (manifest.exports) {
      faults.push(...(await declarationErrors(project, manifest)));
      for (const nodeBin of release.nodeBins) await loadEntryPoints({ project, nodeBin }, manifest);
    }
    // Links, so that what an example adds cannot lend the package a library that it did not declare.
    for (const other of examples.flatMap(siblingsUsed)) {
      linkModule(project, other, join(release.everything, "node_modules", other));
    }
    return [...faults, ...(await runExamples(project, release.nodeBins, examples))];
  });
}

export async function runExamples(
  project: string,
  nodeBins: readonly string[],
  examples: readonly Example[],
) {
  const faults: string[] = [];
  for (const nodeBin of nodeBins) {
    for (const example of examples) {
      const found = await exampleFaults({ project, nodeBin }, example);
      faults.push(...found.map((fault) => `${fault}\n(with the Node in ${nodeBin})`));
    }
  }
  return faults;
}

/** No registry has the siblings yet, or not at this version, so their tarballs go along. */
function tarballsNeeded({ packages, tarballs }: Release, name: string): string[] {
  const dependenciesOf = (wanted: string) =>
    Object.keys(packages.find((pkg) => pkg.name === wanted)?.manifest.dependencies ?? {});
  return [...closure([name], dependenciesOf)].flatMap((needed) => tarballs.get(needed) ?? []);
}

function siblingsUsed({ language, code }: Example): string[] {
  if (language !== "ts") return [];
  return importsIn(parseSync("example.ts", code).program)
    .map(({ specifier }) => packageOf(specifier))
    .filter((name) => name.startsWith("@rollcall/"));
}
