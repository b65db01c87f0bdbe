import { pathToFileURL } from "node:url";
import type { Example } from "../checks/docs/pages.js";
import { inScratch } from "../workspace/files.js";
import { runExamples } from "./installed-package.js";
import { npmInstall } from "./tarballs.js";

/** Installs the command from a repository's last commit, as the README says to, and runs examples. */
export function checkFromGit(repository: string, nodeBins: readonly string[], examples: readonly Example[]) {
  return inScratch(async (project): Promise<string[]> => {
    const url = `git+${pathToFileURL(repository).href}`;
    await npmInstall(project, ["--global", "--prefix", project, "--install-links", url]);
    return runExamples(project, nodeBins, examples);
  });
}
