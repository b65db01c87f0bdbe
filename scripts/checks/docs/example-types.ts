import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { inScratch, linkModule, writeFiles } from "../../workspace/files.js";
import { readManifest, readPackages, root } from "../../workspace/packages.js";
import { typeErrors } from "../../workspace/type-check.js";
import type { Example } from "./pages.js";

/** Type-checks each `ts` example as a module of its own, against the built packages. */
export function checkExampleTypes(examples: readonly Example[]): Promise<string[]> {
  const typed = examples.filter(({ language }) => language === "ts");
  // Padded, so that an error's line is the page's.
  const files = typed.map(({ line, code }, index) => [`${index}.ts`, "\n".repeat(line) + code] as const);
  return inScratch(async (project) => {
    writeFiles(project, { "package.json": { type: "module" } });
    linkWorkspace(project);
    const errors = files.length > 0 ? await typeErrors(project, Object.fromEntries(files)) : [];
    return errors.map((error) =>
      error.replace(/^(\d+)\.ts\((\d+),\d+\)/, (_, index, line) => `${typed[Number(index)]?.file}:${line}`),
    );
  });
}

/** An example may import our packages, and any library that the workspace uses. */
export function linkWorkspace(project: string): void {
  const packages = readPackages();
  for (const { name, dir } of packages) linkModule(project, name, dir);
  for (const dir of [root, ...packages.map((pkg) => pkg.dir)]) {
    const { dependencies, devDependencies } = readManifest(dir);
    for (const name of Object.keys({ ...dependencies, ...devDependencies })) {
      const installed = join(dir, "node_modules", name);
      if (existsSync(installed)) linkModule(project, name, realpathSync(installed));
    }
  }
}
