import { isUtf8 } from "node:buffer";
import { constants, createReadStream, openSync, statSync } from "node:fs";
import { addAbortSignal, type Readable } from "node:stream";
import { RollcallError } from "./errors.js";

const maxMebibytes = 16;

/**
 * Reads a text file that a user wrote, without its BOM. Resolves with nothing if there is no such file.
 * A file that is too large, or is not UTF-8, is refused with this error `code`.
 */
export async function readUserFile(file: string, code: string): Promise<string | undefined> {
  const bytes = await readBytes(file, maxMebibytes).catch((cause: NodeJS.ErrnoException) => {
    if (cause.code === "ENOENT" || cause.code === "ENOTDIR") return undefined;
    throw new RollcallError(code, `Cannot read ${file}: ${cause.message}`, { cause });
  });
  return bytes && decodeUserText(bytes, file, code);
}

/** The text without its BOM. Any encoding but UTF-8 is refused, with the first line that shows it. */
export function decodeUserText(bytes: Buffer, name: string, code: string): string {
  // UTF-16 without a BOM is valid UTF-8, with a zero in every other byte.
  const isText = (part: Buffer) => isUtf8(part) && !part.includes(0);
  if (isText(bytes)) return new TextDecoder().decode(bytes);
  const lines = bytes.toString("latin1").split("\n");
  const line = 1 + lines.findIndex((text) => !isText(Buffer.from(text, "latin1")));
  const hint = "Save it again with the encoding UTF-8.";
  throw new RollcallError(code, `${name}:${line}: the file is not saved as UTF-8`, { hint });
}

export function namesStdin(file: string): boolean {
  return ["/dev/stdin", "/dev/fd/0", "/proc/self/fd/0"].includes(file);
}

/** Reads a file, a pipe or a device to its end. Rejects as soon as there is more than `limitMiB`. */
export async function readBytes(file: string, limitMiB: number, signal?: AbortSignal): Promise<Buffer> {
  const input = openInput(file);
  return readAtMost(signal ? addAbortSignal(signal, input) : input, limitMiB);
}

/** As `readBytes`, for any stream. The error for one that is too large is a `RangeError`. */
export async function readAtMost(
  input: AsyncIterable<Uint8Array> | readonly Uint8Array[],
  limitMiB: number,
): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of input) {
    size += chunk.length;
    if (size > limitMiB * 2 ** 20) throw new RangeError(`it is larger than ${limitMiB} MiB`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function openInput(file: string): Readable {
  // Stdin may be a socket, which cannot be opened by its path.
  if (namesStdin(file)) return process.stdin;
  if (process.platform === "win32" || !statSync(file).isFIFO()) return createReadStream(file);
  // Read as a file, a silent pipe would block a thread, and the process could not exit.
  const { Socket } = process.getBuiltinModule("node:net");
  return new Socket({ fd: openSync(file, constants.O_RDONLY | constants.O_NONBLOCK), writable: false });
}
