import { open } from "node:fs/promises";
import { notFound, storageFailure, systemCode } from "./errors.js";
import type { LogFile } from "./names.js";
import { type RecordVisitor, type Scan, Scanner } from "./scan.js";

const pieceSize = 512 * 1024;

/** Reads through one small buffer, so memory does not grow with the log. `copy` sees the same bytes. */
export async function readLog(
  file: LogFile,
  visit: RecordVisitor,
  copy?: (piece: Buffer) => void,
): Promise<Scan> {
  const scanner = new Scanner(file, visit);
  const buffer = Buffer.allocUnsafe(pieceSize);
  try {
    const handle = await open(file.path);
    try {
      for (;;) {
        const { bytesRead } = await handle.read({ buffer });
        if (bytesRead === 0) break;
        const piece = buffer.subarray(0, bytesRead);
        scanner.push(piece);
        copy?.(piece);
      }
    } finally {
      await handle.close();
    }
    return scanner.end();
  } catch (error) {
    throw systemCode(error) === "ENOENT" ? notFound(file) : storageFailure(file, "read", error);
  }
}
