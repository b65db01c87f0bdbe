// Checks the packages as a user gets them. Needs the npm registry. Arguments choose among the checks by name.
import { dirname, join } from "node:path";
import { findNode } from "../agents/node.js";
import { examplesIn, readPages } from "../checks/docs/pages.js";
import { inScratch } from "../workspace/files.js";
import { readPackages, root } from "../workspace/packages.js";
import { type Check, runChecks } from "../workspace/run-checks.js";
import { checkFromGit } from "./from-git.js";
import { checkInstalled, runExamples } from "./installed-package.js";
import { checkRuntimes } from "./runtimes.js";
import { sandboxedTask } from "./sandboxed-task.js";
import { installPacked } from "./tarballs.js";

const packages = readPackages();
const examples = examplesIn(readPages(root)).filter(({ runs }) => runs);
const examplesOf = (folder: string) => [
  ...examples.filter(({ file }) => file === `${folder}/README.md`),
  ...(folder === "apps/cli" ? [sandboxedTask] : []),
];
const inOtherPages = examples.filter(({ file }) => !/^(packages|apps)\//.test(file));
const nodeBins = [...new Set([dirname(process.execPath), await findNode(join(root, ".agents/node"))])];

process.exitCode = await inScratch(async (everything) => {
  const release = { packages, everything, nodeBins, tarballs: await installPacked(everything) };
  const checks: Record<string, Check> = {
    // First, as it takes the longest.
    "git-url": () => checkFromGit(root, nodeBins, examplesOf("apps/cli")),
    runtimes: () => checkRuntimes(everything),
    docs: () => runExamples(everything, nodeBins, inOtherPages),
  };
  for (const pkg of packages) checks[pkg.name] = () => checkInstalled(release, pkg, examplesOf(pkg.folder));
  return runChecks(checks, process.argv.slice(2));
});
