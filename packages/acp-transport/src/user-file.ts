import { isUtf8 } from "node:buffer";
import { createReadStream } from "node:fs";
import { RollcallError } from "./errors.js";

const maxMebibytes = 16;

/**
 * Reads a text file that a user wrote, without its BOM. Resolves with nothing if there is no such file.
 * A file that is too large, or is not UTF-8, is refused with this error `code`.
 */
export async function readUserFile(file: string, code: string): Promise<string | undefined> {
  const refusal = (problem: string, cause?: unknown) =>
    new RollcallError(code, `Cannot read ${file}: ${problem}`, { cause });
  let bytes: Buffer;
  try {
    // `end` also stops a device or a pipe that would go on for ever.
    bytes = Buffer.concat(await createReadStream(file, { end: maxMebibytes * 2 ** 20 }).toArray());
  } catch (cause) {
    const error = cause as NodeJS.ErrnoException;
    if (error.code === "ENOENT" || error.code === "ENOTDIR") return undefined;
    throw refusal(error.message, cause);
  }
  if (bytes.length > maxMebibytes * 2 ** 20) throw refusal(`it is over the limit of ${maxMebibytes} MiB`);
  if (isText(bytes)) return new TextDecoder().decode(bytes);
  const lines = bytes.toString("latin1").split("\n");
  const line = 1 + lines.findIndex((text) => !isText(Buffer.from(text, "latin1")));
  const hint = "Save it again with the encoding UTF-8.";
  throw new RollcallError(code, `${file}:${line}: the file is not saved as UTF-8`, { hint });
}

/** UTF-16 without a BOM is valid UTF-8, with a zero in every other byte. */
function isText(bytes: Buffer): boolean {
  return isUtf8(bytes) && !bytes.includes(0);
}
