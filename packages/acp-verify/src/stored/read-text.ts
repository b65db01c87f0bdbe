import { readFile } from "node:fs/promises";
import { RollcallError } from "@rollcall/acp-client";

/** Without its BOM. Nothing if there is no such file. */
export async function readText(file: string, code: string): Promise<string | undefined> {
  try {
    return new TextDecoder().decode(await readFile(file));
  } catch (cause) {
    const error = cause as NodeJS.ErrnoException;
    if (error.code === "ENOENT") return undefined;
    throw new RollcallError(code, `Cannot read ${file}: ${error.message}`, { cause });
  }
}
