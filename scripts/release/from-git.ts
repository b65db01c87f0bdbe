import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Example } from "../checks/docs/pages.js";
import { inScratch } from "../workspace/files.js";
import { runExamples } from "./installed-package.js";
import { npmInstall } from "./tarballs.js";

/** Installs the command from a repository's last commit, as `npm install git+URL` does, and runs examples. */
export function checkFromGit(repository: string, nodeBins: readonly string[], examples: readonly Example[]) {
  return inScratch(async (dir): Promise<string[]> => {
    const project = join(dir, "project");
    await npmInstall(project, [`git+${pathToFileURL(repository).href}`]);
    return runExamples(project, nodeBins, examples);
  });
}
