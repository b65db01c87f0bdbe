import { StringDecoder } from "node:string_decoder";

export const defaultOutputBytes: number = 2 ** 20;

/** The newest output of a command, within a limit in bytes. */
export class OutputTail {
  /** May run over the limit until it is read, so that an append costs no more than its own length. */
  text = "";
  readonly #limit: number;
  readonly #decoder = new StringDecoder("utf8");
  #truncated = false;

  constructor(limit: number = defaultOutputBytes) {
    this.#limit = limit;
  }

  append(text: string): void {
    this.text += text;
    if (this.text.length > 2 * this.#limit) this.#trim();
  }

  appendBytes(bytes: Buffer): void {
    this.append(this.#decoder.write(bytes));
  }

  clear(): void {
    this.text = "";
    this.#decoder.end();
  }

  /** Frees the output. A later read says that some is missing. */
  discard(): void {
    this.#truncated ||= this.text !== "";
    this.text = "";
  }

  read(): { output: string; truncated: boolean } {
    this.#trim();
    return { output: this.text, truncated: this.#truncated };
  }

  #trim(): void {
    if (Buffer.byteLength(this.text) <= this.#limit) return;
    const bytes = Buffer.from(this.text);
    let start = bytes.length - this.#limit;
    const isContinuation = (byte = 0) => (byte & 0xc0) === 0x80;
    while (isContinuation(bytes[start])) start++;
    this.text = bytes.toString("utf8", start);
    this.#truncated = true;
  }
}
