import { stripVTControlCharacters } from "node:util";

const shownAtStart = 4000;
const shownAtEnd = 12_000;
/** More is kept than is shown, so that a secret at a cut is still whole when it is masked. */
const keptBytes = 64_000;

/** The start and the end of what a check prints, in bounded memory. Test runners put what matters in those two. */
export class CheckOutput {
  /** All that was printed, in bytes. */
  size = 0;
  readonly #start: Buffer[] = [];
  readonly #end: Buffer[] = [];
  #endSize = 0;

  add(chunk: Buffer): void {
    if (this.size < keptBytes) this.#start.push(chunk);
    this.size += chunk.length;
    this.#end.push(chunk);
    this.#endSize += chunk.length;
    while (this.#endSize - (this.#end[0]?.length ?? 0) >= keptBytes)
      this.#endSize -= this.#end.shift()?.length ?? 0;
  }

  /** As text for a model or a person: no terminal codes, and no secrets. */
  show(mask: (text: string) => string): string {
    const clean = (chunks: Buffer[]) =>
      mask(stripVTControlCharacters(Buffer.concat(chunks).toString()).replaceAll("\0", "")).trimEnd();
    const end = clean(this.#end);
    if (this.#endSize === this.size && end.length <= shownAtStart + shownAtEnd) return end;
    const gap = `[The middle of ${this.size} bytes of output is left out.]`;
    // A cut can fall inside a character, and the round trip through UTF-8 replaces its lone half.
    return Buffer.from(
      `${clean(this.#start).slice(0, shownAtStart)}\n${gap}\n${end.slice(-shownAtEnd)}`,
    ).toString();
  }
}
