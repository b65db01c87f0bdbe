import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { fromMarkdown } from "mdast-util-from-markdown";
import { visit } from "unist-util-visit";
import { filesUnder } from "../../workspace/files.js";
import { readPackages } from "../../workspace/packages.js";

export interface Page {
  /** From the workspace's root. */
  file: string;
  tree: ReturnType<typeof fromMarkdown>;
}

export interface Example {
  file: string;
  /** The line of the opening fence. */
  line: number;
  language: string;
  code: string;
  /** Its fence says `run`, after the language. */
  runs: boolean;
}

export function readPage(workspace: string, file: string): Page {
  return { file, tree: fromMarkdown(readFileSync(join(workspace, file), "utf8")) };
}

export function readPages(workspace: string): Page[] {
  return [
    "README.md",
    "CONTRIBUTING.md",
    ...filesUnder(join(workspace, "docs"), /\.md$/).map((file) => `docs/${file}`),
    ...readPackages(workspace).map(({ folder }) => `${folder}/README.md`),
  ]
    .filter((file) => existsSync(join(workspace, file)))
    .map((file) => readPage(workspace, file));
}

const aliases: Record<string, string> = { typescript: "ts", bash: "sh", shell: "sh", console: "sh" };

export function examplesIn(pages: readonly Page[]): Example[] {
  const examples: Example[] = [];
  for (const { file, tree } of pages) {
    visit(tree, "code", ({ lang, meta, value, position }) => {
      const language = aliases[lang ?? ""] ?? lang ?? "";
      examples.push({ file, line: position?.start.line ?? 0, language, code: value, runs: meta === "run" });
    });
  }
  return examples;
}

/** What an example says that it prints, in comments such as `// => Hello`. */
export function promisedOutput({ code }: Example): string[] {
  return [...code.matchAll(/(?:\/\/|#) => (.+)/g)].map(([, text = ""]) => text.trim());
}
