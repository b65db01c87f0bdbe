import { execa } from "execa";
import { root } from "./packages.js";

/** For a generated page. Otherwise the formatter and the generator would each undo the other's padding. */
export async function formatMarkdown(input: string): Promise<string> {
  const options = { input, cwd: root, preferLocal: true, stripFinalNewline: false };
  return (await execa("biome", ["format", "--stdin-file-path=docs/page.md"], options)).stdout;
}
