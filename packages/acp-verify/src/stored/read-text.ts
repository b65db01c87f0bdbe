import { readFile } from "node:fs/promises";
import { RollcallError } from "@rollcall/acp-client";

/** Without its BOM. Nothing if there is no such file. Another encoding is refused, since a rewrite would garble it. */
export async function readText(file: string, code: string): Promise<string | undefined> {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
  } catch (cause) {
    const error = cause as NodeJS.ErrnoException;
    if (error.code === "ENOENT") return undefined;
    const problem =
      error.code === "ERR_ENCODING_INVALID_ENCODED_DATA" ? "it is not saved as UTF-8" : error.message;
    throw new RollcallError(code, `Cannot read ${file}: ${problem}`, { cause });
  }
}
