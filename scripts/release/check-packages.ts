// Checks the packages as a user gets them. Needs the npm registry. Arguments choose among the checks by name.
import { dirname, join } from "node:path";
import { startPostgres } from "../../tests/queue/postgres.js";
import { findNode } from "../agents/node.js";
import { type Example, examplesIn, readPages } from "../checks/docs/pages.js";
import { inScratch } from "../workspace/files.js";
import { readPackages, root } from "../workspace/packages.js";
import { type Check, runChecks } from "../workspace/run-checks.js";
import { checkFromGit } from "./from-git.js";
import { checkInstalled, runExamples } from "./installed-package.js";
import { checkRuntimes } from "./runtimes.js";
import { queuedTask, sandboxedTask } from "./sandboxed-task.js";
import { installPacked } from "./tarballs.js";

const packages = readPackages();
const examples = examplesIn(readPages(root)).filter(({ runs }) => runs);
const examplesOf = (folder: string) => [
  ...examples.filter(({ file }) => file === `${folder}/README.md`),
  ...(folder === "apps/cli" ? [sandboxedTask] : []),
];
const inOtherPages = examples.filter(({ file }) => !/^(packages|apps)\//.test(file));
const nodeBins = [...new Set([dirname(process.execPath), await findNode(join(root, ".agents/node"))])];

/** Runs a check of the command with one more example, which gets a PostgreSQL of its own. */
async function withQueue(check: (examples: Example[]) => Promise<string[]>): Promise<string[]> {
  const postgres = await startPostgres();
  try {
    return await check([...examplesOf("apps/cli"), queuedTask(await postgres.createDatabase())]);
  } finally {
    await postgres.remove();
  }
}

process.exitCode = await inScratch(async (everything) => {
  const release = { packages, everything, nodeBins, tarballs: await installPacked(everything) };
  const checks: Record<string, Check> = {
    // First, as it takes the longest.
    "git-url": () => withQueue((all) => checkFromGit(root, nodeBins, all)),
    runtimes: () => checkRuntimes(everything),
    docs: () => runExamples(everything, nodeBins, inOtherPages),
  };
  for (const pkg of packages) {
    const check = (all: Example[]) => checkInstalled(release, pkg, all);
    checks[pkg.name] = () => (pkg.folder === "apps/cli" ? withQueue(check) : check(examplesOf(pkg.folder)));
  }
  return runChecks(checks, process.argv.slice(2));
});
