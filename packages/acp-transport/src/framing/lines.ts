const LF = 0x0a;
const MAX_BYTES_PER_UTF16_UNIT = 3;

/** Splits bytes on LF. No UTF-8 sequence holds that byte, so whole lines always decode cleanly. */
export class LineSplitter {
  readonly #maxBytes: number;
  readonly #onLine: (line: string) => void;
  #unfinished: Buffer[] = [];
  #unfinishedBytes = 0;

  constructor(maxBytes: number, onLine: (line: string) => void) {
    this.#maxBytes = maxBytes;
    this.#onLine = onLine;
  }

  /** Returns false as soon as a line, finished or not, is over the limit. */
  push(chunk: Buffer): boolean {
    if (this.#unfinishedBytes === 0 && chunk[chunk.length - 1] === LF) return this.#split(chunk.toString());
    const lastBreak = chunk.lastIndexOf(LF);
    if (lastBreak === -1) return this.#keep(chunk);

    let start = 0;
    if (this.#unfinishedBytes > 0) {
      start = chunk.indexOf(LF) + 1;
      if (!this.#keep(chunk.subarray(0, start - 1))) return false;
      this.flush();
    }
    // One decoding for all the whole lines of a read costs far less than one for each.
    if (!this.#split(chunk.toString("utf8", start, lastBreak + 1))) return false;
    return lastBreak + 1 === chunk.length || this.#keep(chunk.subarray(lastBreak + 1));
  }

  /** Takes the unfinished line as finished. */
  flush(): void {
    if (this.#unfinishedBytes === 0) return;
    const line = Buffer.concat(this.#unfinished, this.#unfinishedBytes).toString();
    this.discard();
    this.#onLine(line);
  }

  discard(): void {
    this.#unfinished = [];
    this.#unfinishedBytes = 0;
  }

  /** The start of the unfinished line. */
  peek(maxBytes: number): string {
    return Buffer.concat(this.#unfinished, Math.min(maxBytes, this.#unfinishedBytes)).toString();
  }

  #keep(bytes: Buffer): boolean {
    this.#unfinished.push(bytes);
    this.#unfinishedBytes += bytes.length;
    return this.#unfinishedBytes <= this.#maxBytes;
  }

  #split(text: string): boolean {
    const mayBeOver = text.length * MAX_BYTES_PER_UTF16_UNIT > this.#maxBytes;
    for (let start = 0; start < text.length; ) {
      const end = text.indexOf("\n", start);
      const line = text.slice(start, end);
      if (mayBeOver && Buffer.byteLength(line) > this.#maxBytes) return false;
      this.#onLine(line);
      start = end + 1;
    }
    return true;
  }
}
