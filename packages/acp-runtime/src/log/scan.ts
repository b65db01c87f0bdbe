import { readFile } from "node:fs/promises";
import { damaged, notFound, storageFailure, systemCode, tooNew } from "./errors.js";
import type { LogFile } from "./names.js";
import { type Header, headerShape, type LogRecord, logFormat, recordShapes } from "./records.js";

const lineFeed = 0x0a;

export interface Scan {
  header: Header;
  /** Where the records start, and where they end: a torn last line lies beyond. */
  bodyStart: number;
  bodyEnd: number;
}

export async function readLog(file: LogFile): Promise<Buffer> {
  try {
    return await readFile(file.path);
  } catch (error) {
    throw systemCode(error) === "ENOENT" ? notFound(file) : storageFailure(file, "read", error);
  }
}

/** Checks every line, and hands over each record of a type that this version knows. */
export function scanLog(file: LogFile, bytes: Buffer, visit: (record: LogRecord) => void): Scan {
  const bodyStart = endOfLine(bytes, 0);
  const header = checkHeader(file, parse(bytes.toString("utf8", 0, bodyStart).trim()));
  let start = bodyStart;
  for (let number = 2; start < bytes.length; number++) {
    const end = endOfLine(bytes, start);
    const line = bytes.toString("utf8", start, end);
    if (line.trim() !== "") {
      const value = parse(line);
      if (value === undefined && bytes.toString("utf8", end).trim() === "") break;
      const record = checkRecord(file, value, number);
      if (record) visit(record);
    }
    start = end;
  }
  return { header, bodyStart, bodyEnd: start };
}

function endOfLine(bytes: Buffer, start: number): number {
  return bytes.indexOf(lineFeed, start) + 1 || bytes.length;
}

function parse(line: string): unknown {
  try {
    return JSON.parse(line);
  } catch {
    return undefined;
  }
}

function checkHeader(file: LogFile, value: unknown): Header {
  const { format } = Object(value) as { format?: unknown };
  if (typeof format === "number" && format > logFormat) throw tooNew(file, format);
  const { data } = headerShape.safeParse(value);
  if (!data) throw damaged(file, 1, "is no conversation's header");
  return data;
}

function checkRecord(file: LogFile, value: unknown, line: number): LogRecord | undefined {
  const { type } = Object(value) as { type?: unknown };
  if (typeof type !== "string")
    throw damaged(file, line, value === undefined ? "is not JSON" : "has no type");
  const checked = recordShapes.get(type)?.safeParse(value);
  if (checked?.error) throw damaged(file, line, `has no valid ${checked.error.issues[0]?.path.join(".")}`);
  return checked?.data;
}
