import { join } from "node:path";
import { ExecaError } from "execa";
import { writeFiles } from "./files.js";
import { root } from "./packages.js";
import { runTool } from "./tools.js";

/** The AI SDK's own declarations need the DOM's types and others, which ours must do without. */
const insideAiSdk = /^[^(]*node_modules\/(ai|@ai-sdk)\//;

/** Type-checks files as a user's strict project on Node would. Resolves with the errors, one each. */
export async function typeErrors(project: string, files: Record<string, string>): Promise<string[]> {
  const compilerOptions = {
    target: "es2023",
    lib: ["es2023", "esnext.disposable"],
    module: "nodenext",
    moduleDetection: "force",
    strict: true,
    checkJs: true,
    noEmit: true,
    types: ["node"],
    typeRoots: [join(root, "node_modules/@types")],
  };
  writeFiles(project, { ...files, "tsconfig.json": { compilerOptions, files: Object.keys(files) } });
  try {
    await runTool("tsc", ["--pretty", "false"], project);
    return [];
  } catch (error) {
    if (!(error instanceof ExecaError) || !error.stdout) throw error;
    return String(error.stdout)
      .split(/\r?\n(?=\S)/)
      .filter((each) => !insideAiSdk.test(each));
  }
}
