import { readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Example } from "../checks/docs/pages.js";
import { inScratch } from "../workspace/files.js";
import { run } from "../workspace/tools.js";
import { runExamples } from "./installed-package.js";
import { npmInstall, quietFlags } from "./tarballs.js";

const installLine = /npm (install -g [^"\n]*) "git\+file:\/\/\$PWD"/;

/**
 * Installs the command from a repository's last commit by the README's own line, and runs examples. It uses npm 12,
 * which allows the least, and needs the last of the Nodes.
 */
export function checkFromGit(repository: string, nodeBins: readonly string[], examples: readonly Example[]) {
  return inScratch(async (project): Promise<string[]> => {
    const words = installLine.exec(readFileSync(join(repository, "README.md"), "utf8"))?.[1];
    if (words === undefined) return ["README.md does not say how to install the command from a clone"];
    const npm = join(project, "npm");
    await npmInstall(npm, ["npm@12"]);
    const PATH = [join(npm, "node_modules/.bin"), nodeBins.at(-1), process.env.PATH].join(delimiter);
    const args = [
      ...words.split(" "),
      ...quietFlags,
      "--prefix",
      project,
      `git+${pathToFileURL(repository).href}`,
    ];
    await run("npm", args, { cwd: project, env: { PATH, npm_config_user_agent: undefined } });
    return runExamples(project, nodeBins, examples);
  });
}
