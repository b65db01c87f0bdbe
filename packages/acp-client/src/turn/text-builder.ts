const piecesPerJoin = 256;

/** Text that grows by small pieces. With `+=` alone, each piece would live on for the collector to copy. */
export class TextBuilder {
  #joined: string;
  readonly #pieces: string[] = [];

  constructor(text = "") {
    this.#joined = text;
  }

  append(piece: string): void {
    if (this.#pieces.push(piece) === piecesPerJoin) this.#join();
  }

  toString(): string {
    this.#join();
    return this.#joined;
  }

  #join(): void {
    this.#joined += this.#pieces.join("");
    this.#pieces.length = 0;
  }
}
