import type { Stats } from "node:fs";

/** What git's index has for a path. The mode is in octal, as git writes it. */
export interface Indexed {
  mode: string;
  id: string;
}

/** Where the fields of a row are, as in gitformat-index(5). The flags follow the id, and then comes the name. */
const field = { changed: 0, modified: 8, mode: 24, size: 36, id: 40 };
const flag = { assumeUnchanged: 0x8000, extended: 0x4000, stage: 0x3000 };
const headerBytes = 12;
const submoduleMode = 0o160000;

/**
 * The rows of git's index, read where they lie. It has each file's times to the nanosecond, which no git command gives
 * in less time than a whole `git status` takes.
 */
export class IndexFile {
  readonly size: number = 0;
  /** False for a file that is packed, split, sparse or damaged. Its rows are then not to be used. */
  readonly isPlain: boolean = true;
  readonly #fields: DataView;
  readonly #text: string;
  readonly #idBytes: number;
  /** For each row: where it starts, and where its name starts and ends. */
  readonly #places: number[] = [];

  /** `format` is the hash that names objects. Without bytes there are no rows. */
  constructor(bytes: Buffer | undefined, format: string) {
    const all = bytes ?? Buffer.alloc(0);
    this.#fields = new DataView(all.buffer, all.byteOffset, all.length);
    this.#text = all.toString("latin1");
    this.#idBytes = format === "sha1" ? 20 : 32;
    if (bytes) this.isPlain = this.#findRows();
    this.size = this.#places.length / 3;
  }

  nameAt(row: number): string {
    return this.#text.slice(this.#places[row * 3 + 1], this.#places[row * 3 + 2]);
  }

  hasName(row: number, name: string): boolean {
    const start = this.#places[row * 3 + 1] as number;
    return this.#places[row * 3 + 2] === start + name.length && this.#text.startsWith(name, start);
  }

  /** Whether any name may end like this. */
  mayEndWith(ending: string): boolean {
    return this.#text.includes(`${ending}\0`);
  }

  at(row: number): Indexed {
    const start = this.#places[row * 3] as number;
    const id = this.#text.slice(start + field.id, start + field.id + this.#idBytes);
    return {
      mode: this.#fields.getUint32(start + field.mode).toString(8),
      id: Buffer.from(id, "latin1").toString("hex"),
    };
  }

  /** Whether this is the very file that git took the row's id from. `writtenAt` is the time of the index itself. */
  vouchesFor(row: number, found: Stats, writtenAt: number): boolean {
    const start = this.#places[row * 3] as number;
    const flags = this.#fields.getUint16(start + field.id + this.#idBytes);
    const changed = process.platform === "win32" ? found.birthtimeMs : found.ctimeMs;
    return (
      (flags & (flag.assumeUnchanged | flag.extended | flag.stage)) === 0 &&
      this.#fields.getUint32(start + field.mode) !== submoduleMode &&
      // Git writes a size of zero for a row that it doubts.
      found.size > 0 &&
      this.#fields.getUint32(start + field.size) === found.size % 2 ** 32 &&
      this.#timeAt(start + field.changed) === changed &&
      this.#timeAt(start + field.modified) === found.mtimeMs &&
      // A file that is as new as the index may have changed again within the same tick of the clock.
      Math.max(changed, found.mtimeMs) < writtenAt
    );
  }

  #timeAt(place: number): number {
    return this.#fields.getUint32(place) * 1000 + this.#fields.getUint32(place + 4) / 1e6;
  }

  #findRows(): boolean {
    const [fields, text] = [this.#fields, this.#text];
    const end = text.length - this.#idBytes;
    if (end < headerBytes || !text.startsWith("DIRC") || ![2, 3].includes(fields.getUint32(4))) return false;
    let start = headerBytes;
    for (let left = fields.getUint32(8); left > 0; left--) {
      const flagsAt = start + field.id + this.#idBytes;
      if (flagsAt >= end) return false;
      const nameStart = flagsAt + (fields.getUint16(flagsAt) & flag.extended ? 4 : 2);
      const nameEnd = text.indexOf("\0", nameStart);
      if (nameEnd < 0) return false;
      this.#places.push(start, nameStart, nameEnd);
      start += (nameEnd - start + 8) & ~7;
    }
    // An extension that starts with a capital may be ignored. Any other changes what the rows mean.
    while (start < end && /[A-Z]/.test(text[start] as string)) start += 8 + fields.getUint32(start + 4);
    return start === end;
  }
}
