import type { FileFacts } from "./entry.js";

/** What git's index has for a path. The mode is in octal, as git writes it. */
export interface Indexed {
  mode: string;
  id: string;
}

/** Where the fields of a row are, as in gitformat-index(5). The flags follow the id, and then comes the name. */
const field = { changed: 0, modified: 8, mode: 24, size: 36, id: 40 };
const flag = { assumeUnchanged: 0x8000, extended: 0x4000, stage: 0x3000, nameLength: 0xfff };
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
  readonly #bytes: Buffer;
  readonly #fields: DataView;
  readonly #idBytes: number;
  /** For each row: where it starts, and where its name starts and ends. */
  #places = new Uint32Array();

  /** `format` is the hash that names objects. Without bytes there are no rows. */
  constructor(bytes: Buffer | undefined, format: string) {
    const all = bytes ?? Buffer.alloc(0);
    this.#fields = new DataView(all.buffer, all.byteOffset, all.length);
    this.#bytes = all;
    this.#idBytes = format === "sha1" ? 20 : 32;
    if (bytes) this.isPlain = this.#findRows();
    this.size = this.#places.length / 3;
  }

  /** The names, in a form that another thread can be sent. */
  names(): { bytes: Buffer; places: Uint32Array } {
    return { bytes: this.#bytes, places: this.#places };
  }

  nameAt(row: number): string {
    return this.#bytes.toString("latin1", this.#places[row * 3 + 1], this.#places[row * 3 + 2]);
  }

  /** Negative if the row's name sorts before `folder + name`, and zero if it is that. Joining the two costs more. */
  compareName(row: number, folder: string, name: string): number {
    const bytes = this.#bytes;
    let at = this.#places[row * 3 + 1] as number;
    for (let index = 0; index < folder.length; index++) {
      const difference = (bytes[at++] as number) - folder.charCodeAt(index);
      if (difference !== 0) return difference;
    }
    for (let index = 0; index < name.length; index++) {
      const difference = (bytes[at++] as number) - name.charCodeAt(index);
      if (difference !== 0) return difference;
    }
    // A NUL ends the row's name.
    return bytes[at] as number;
  }

  /** Whether any name may end like this. */
  mayEndWith(ending: string): boolean {
    return this.#bytes.includes(`${ending}\0`);
  }

  at(row: number): Indexed {
    const start = this.#places[row * 3] as number;
    return {
      mode: this.#fields.getUint32(start + field.mode).toString(8),
      id: this.#bytes.toString("hex", start + field.id, start + field.id + this.#idBytes),
    };
  }

  /** Whether this is the very file that git took the row's id from. `writtenAt` is the time of the index itself. */
  vouchesFor(row: number, found: FileFacts, writtenAt: number): boolean {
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
    const [fields, bytes] = [this.#fields, this.#bytes];
    const end = bytes.length - this.#idBytes;
    if (end < headerBytes || bytes.toString("latin1", 0, 4) !== "DIRC") return false;
    const count = fields.getUint32(8);
    if (![2, 3].includes(fields.getUint32(4)) || count * field.id > end) return false;
    const places = new Uint32Array(count * 3);
    let start = headerBytes;
    for (let at = 0; at < places.length; at += 3) {
      const flagsAt = start + field.id + this.#idBytes;
      if (flagsAt >= end) return false;
      const flags = fields.getUint16(flagsAt);
      const nameStart = flagsAt + (flags & flag.extended ? 4 : 2);
      // The flags have no room for the length of a very long name.
      let nameEnd = nameStart + (flags & flag.nameLength);
      while (bytes[nameEnd]) nameEnd++;
      places[at] = start;
      places[at + 1] = nameStart;
      places[at + 2] = nameEnd;
      start += (nameEnd - start + 8) & ~7;
    }
    this.#places = places;
    // An extension that starts with a capital may be ignored. Any other changes what the rows mean.
    while (start < end && /[A-Z]/.test(bytes.toString("latin1", start, start + 1)))
      start += 8 + fields.getUint32(start + 4);
    return start === end;
  }
}
