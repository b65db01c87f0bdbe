import { fieldsOf, parseJson } from "@rollcall/acp-transport/internal";
import { damaged, tooNew } from "./errors.js";
import type { LogFile } from "./names.js";
import { type Header, headerShape, type LogRecord, logFormat, recordShapes } from "./records.js";

const lineFeed = 0x0a;

export interface Scan {
  header: Header;
  /** Where the records start, and where they end: a torn last line lies beyond. */
  bodyStart: number;
  bodyEnd: number;
  torn: boolean;
  lacksLineFeed: boolean;
}

/** Checks every line of a log that arrives in pieces, and hands over each record of a type that it knows. */
export class Scanner {
  readonly #file: LogFile;
  readonly #visit: (record: LogRecord) => void;
  readonly #unfinished: Buffer[] = [];
  #scan: Scan | undefined;
  #lineNumber = 0;
  #tornLine = 0;

  constructor(file: LogFile, visit: (record: LogRecord) => void) {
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

  end(): Scan {
    const rest = Buffer.concat(this.#unfinished);
    return this.#scan && rest.length === 0 ? this.#scan : this.#read(rest);
  }

  #read(line: Buffer): Scan {
    const text = line.toString().trim();
    const lacksLineFeed = line.at(-1) !== lineFeed;
    const scan = this.#scan;
    this.#lineNumber++;
    if (!scan) {
      const header = checkHeader(this.#file, parseJson(text));
      this.#scan = { header, bodyStart: line.length, bodyEnd: line.length, torn: false, lacksLineFeed };
      return this.#scan;
    }
    if (text !== "") {
      if (scan.torn) throw damaged(this.#file, this.#tornLine, "is not JSON");
      const value = parseJson(text);
      scan.torn = value === undefined;
      this.#tornLine = this.#lineNumber;
      const record = scan.torn ? undefined : checkRecord(this.#file, value, this.#lineNumber);
      if (record) this.#visit(record);
    }
    if (scan.torn) return scan;
    scan.bodyEnd += line.length;
    scan.lacksLineFeed = lacksLineFeed;
    return scan;
  }
}

function checkHeader(file: LogFile, value: unknown): Header {
  const { format } = fieldsOf(value);
  if (typeof format === "number" && format > logFormat) throw tooNew(file, format);
  const { data } = headerShape.safeParse(value);
  if (!data) throw damaged(file, 1, "is no conversation's header");
  return data;
}

function checkRecord(file: LogFile, value: unknown, line: number): LogRecord | undefined {
  const { type } = fieldsOf(value);
  if (typeof type !== "string") throw damaged(file, line, "has no type");
  const checked = recordShapes.get(type)?.safeParse(value);
  if (checked?.error) throw damaged(file, line, `has no valid ${checked.error.issues[0]?.path.join(".")}`);
  return checked?.data;
}
