import { mkdtempSync } from "node:fs";
import { delimiter, join } from "node:path";
import { transform } from "esbuild";
import { type Example, promisedOutput } from "../checks/docs/pages.js";
import { writeFiles } from "../workspace/files.js";
import { entryPoints, type Manifest } from "../workspace/packages.js";
import { run } from "../workspace/tools.js";
import { typeErrors } from "../workspace/type-check.js";

/** A project with packages installed in it, and the folder of the Node to use there. */
export interface User {
  project: string;
  nodeBin: string;
}

/** Runs a program in a new folder with these files, and a new home, with none of this machine's own settings. */
export function runAsUser(
  { project, nodeBin }: User,
  command: string,
  args: readonly string[],
  files: Record<string, string> = {},
): Promise<string> {
  const cwd = mkdtempSync(join(project, "run-"));
  writeFiles(cwd, files);
  const PATH = [join(project, "node_modules/.bin"), join(project, "bin"), nodeBin, "/usr/bin", "/bin"].join(
    delimiter,
  );
  return run(command, args, {
    cwd,
    extendEnv: false,
    env: { PATH, HOME: mkdtempSync(join(project, "home-")) },
  });
}

/** Runs a module or a shell script. */
function runAs(user: User, language: string, code: string): Promise<string> {
  if (language === "sh") return runAsUser(user, "sh", ["-ec", code]);
  return runAsUser(user, join(user.nodeBin, "node"), ["example.mjs"], { "example.mjs": code });
}

function importAll(manifest: Manifest): string {
  return entryPoints(manifest)
    .map(({ specifier }, index) => `export * as entry${index} from "${specifier}";\n`)
    .join("");
}

/** Rejects unless every entry point of a package loads. */
export async function loadEntryPoints(user: User, manifest: Manifest): Promise<void> {
  await runAs(user, "js", importAll(manifest));
}

/** The errors that a user's compiler finds in a package's declarations. */
export function declarationErrors(project: string, manifest: Manifest): Promise<string[]> {
  return typeErrors(project, { "types.ts": importAll(manifest) });
}

/** Runs an example from the docs, and finds where it does not do what it says. */
export async function exampleFaults(user: User, example: Example): Promise<string[]> {
  const { file, line, language, code } = example;
  try {
    const printed = await runAs(user, language, language === "ts" ? await stripTypes(code) : code);
    let rest = printed;
    for (const text of promisedOutput(example)) {
      if (!rest.includes(text)) return [`${file}:${line}: did not print "${text}", but:\n${printed}`];
      rest = rest.slice(rest.indexOf(text) + text.length);
    }
    return [];
  } catch (error) {
    return [`${file}:${line}: ${(error as Error).message}`];
  }
}

async function stripTypes(code: string): Promise<string> {
  return (await transform(code, { loader: "ts", target: "node20.19" })).code;
}
