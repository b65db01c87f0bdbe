import { mkdir, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { lookUp } from "@rollcall/helpers";

/** Replaces each `{NAME}` that `values` has. A value is never searched for placeholders in turn. */
export function fillIn(text: string, values: Readonly<Record<string, string>>): string {
  return text.replaceAll(/\{(\w+)\}/g, (whole, name: string) => lookUp(values, name) ?? whole);
}

/** Writes a recipe's files under a folder, with their placeholders filled in. */
export async function writeFiles(
  folder: string,
  files: Readonly<Record<string, string>> = {},
  values: Readonly<Record<string, string>> = {},
): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    await mkdir(dirname(join(folder, path)), { recursive: true });
    await writeFile(join(folder, path), fillIn(text, values));
  }
}
