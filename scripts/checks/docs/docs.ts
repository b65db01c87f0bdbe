import { readPackages } from "../../workspace/packages.js";
import { checkCommandLines } from "./command-lines.js";
import { checkExampleTypes } from "./example-types.js";
import { checkLinks } from "./links.js";
import { checkPackageReadmes } from "./package-readmes.js";
import { type Example, examplesIn, promisedOutput, readPages } from "./pages.js";

/** Checks the docs without running them. The package check runs the examples that are marked. */
export async function checkDocs(workspace: string): Promise<string[]> {
  const pages = readPages(workspace);
  const examples = examplesIn(pages);
  const runnable = examples.filter(({ runs }) => runs);
  return [
    ...checkLinks(workspace, pages),
    ...checkPackageReadmes(workspace, pages),
    ...checkCommandLines(examples),
    ...runnableFaults(workspace, runnable),
    ...(await checkExampleTypes(examples)),
  ];
}

function runnableFaults(workspace: string, runnable: readonly Example[]): string[] {
  const lacking = readPackages(workspace)
    .map(({ folder }) => `${folder}/README.md`)
    .filter((readme) => !runnable.some(({ file }) => file === readme));
  const silent = runnable.filter((example) => promisedOutput(example).length === 0);
  return [
    ...lacking.map((readme) => `${readme}: has no example marked \`run\``),
    ...silent.map(
      ({ file, line }) => `${file}:${line}: is run, but no \`=> TEXT\` comment says what it prints`,
    ),
  ];
}
