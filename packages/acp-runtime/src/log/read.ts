import { createReadStream } from "node:fs";
import { fieldsOf, isNestedTooDeeply, parseJson } from "@rollcall/helpers";
import { damaged, type LogFile, notFound, storageFailure, systemCode, tooNew } from "./file.js";
import {
  type Header,
  headerShape,
  type LogRecord,
  logFormat,
  recordShapes,
  type UnknownRecord,
} from "./records.js";

const pieceSize = 512 * 1024;

/** Reads in small pieces, so memory does not grow with the log. `copy` sees the same bytes. */
export async function readLog(
  file: LogFile,
  visit: RecordVisitor,
  copy?: (piece: Buffer) => void,
): Promise<Scan> {
  const scanner = new Scanner(file, visit);
  try {
    for await (const piece of createReadStream(file.path, { highWaterMark: pieceSize })) {
      scanner.push(piece);
      copy?.(piece);
    }
    return scanner.end();
  } catch (error) {
    throw systemCode(error) === "ENOENT" ? notFound(file) : storageFailure(file, "read", error);
  }
}

const lineFeed = 0x0a;
/** Deeper JSON would overflow the stack of whatever masks, compares or prints it. */
const maxDepth = 1000;

type RecordVisitor = (record: LogRecord | UnknownRecord, header: Header) => void;

interface Scan {
  header: Header;
  /** Where the records start, and where they end: a torn last line lies beyond. */
  bodyStart: number;
  bodyEnd: number;
  torn: boolean;
  lacksLineFeed: boolean;
}

/** Checks every line of a log that arrives in pieces, and hands over each record. */
export class Scanner {
  readonly #file: LogFile;
  readonly #visit: RecordVisitor;
  readonly #unfinished: Buffer[] = [];
  #scan: Scan | undefined;
  #bytesBeforeHeader = 0;
  #lineNumber = 0;
  #tornLine = 0;

  constructor(file: LogFile, visit: RecordVisitor) {
    this.#file = file;
    this.#visit = visit;
  }

  /** Copies what it keeps, so the caller can use the buffer again. */
  push(piece: Buffer): void {
    let start = 0;
    for (let end = piece.indexOf(lineFeed) + 1; end > 0; end = piece.indexOf(lineFeed, start) + 1) {
      const line = piece.subarray(start, end);
      this.#read(this.#unfinished.length > 0 ? Buffer.concat([...this.#unfinished.splice(0), line]) : line);
      start = end;
    }
    if (start < piece.length) this.#unfinished.push(Buffer.from(piece.subarray(start)));
  }

  /** Call it at the end of the file. If the file grows, push again from `bodyEnd`, since a torn line gets cut off. */
  end(): Scan {
    if (this.#unfinished.length > 0) this.#read(Buffer.concat(this.#unfinished.splice(0)));
    if (!this.#scan) throw damaged(this.#file, 1, "is no conversation's header");
    const scan = { ...this.#scan };
    if (scan.torn) this.#lineNumber = this.#tornLine - 1;
    this.#scan.torn = false;
    return scan;
  }

  #read(line: Buffer): void {
    const text = line.toString().trim();
    const lacksLineFeed = line.at(-1) !== lineFeed;
    const scan = this.#scan;
    this.#lineNumber++;
    if (!scan) {
      const bodyStart = (this.#bytesBeforeHeader += line.length);
      if (text === "") return;
      const header = this.#checkHeader(parseJson(text));
      this.#scan = { header, bodyStart, bodyEnd: bodyStart, torn: false, lacksLineFeed };
      return;
    }
    if (text !== "") {
      if (scan.torn) throw damaged(this.#file, this.#tornLine, "is not JSON");
      // Its depth is checked below, so that a deep last line is not cut off as a torn one.
      const value = parseJson(text, Number.POSITIVE_INFINITY);
      scan.torn = value === undefined;
      this.#tornLine = this.#lineNumber;
      if (!scan.torn) this.#visit(this.#checkRecord(value, text), scan.header);
    }
    if (scan.torn) return;
    scan.bodyEnd += line.length;
    scan.lacksLineFeed = lacksLineFeed;
  }

  #checkHeader(value: unknown): Header {
    const { format } = fieldsOf(value);
    if (typeof format === "number" && format > logFormat) throw tooNew(this.#file, format);
    const { data } = headerShape.safeParse(value);
    if (!data) throw damaged(this.#file, this.#lineNumber, "is no conversation's header");
    return data;
  }

  #checkRecord(value: unknown, text: string): LogRecord | UnknownRecord {
    const refuse = (fault: string) => damaged(this.#file, this.#lineNumber, fault);
    const { type } = fieldsOf(value);
    if (typeof type !== "string") throw refuse("has no type");
    if (isNestedTooDeeply(text, maxDepth)) throw refuse(`is nested more than ${maxDepth} deep`);
    const checked = recordShapes.get(type)?.safeParse(value);
    if (checked?.error) throw refuse(`has no valid ${checked.error.issues[0]?.path.join(".")}`);
    return checked?.data ?? { type: "unknown", name: type };
  }
}
