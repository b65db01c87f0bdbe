import type { Entry, FileFacts } from "./entry.js";
import { type Indexed, IndexFile } from "./index-file.js";
import type { RawPath } from "./paths.js";

const columns = 6;

/**
 * A repository's index, and what the disk had for each file that is just as the index says. Most files of a large
 * repository are such files. An object and a map entry for each would cost several times as much as `git status`.
 */
export class IndexTable {
  readonly size: number;
  /** For each row: the mode, size, inode and times. The mode is zero unless the file is as the index says. */
  readonly stats: Float64Array;
  readonly #file: IndexFile;
  readonly #prefix: RawPath;
  readonly #writtenAt: number;
  #next = 0;

  /** All paths get the `prefix`. */
  constructor(file: IndexFile = new IndexFile(undefined, "sha1"), prefix: RawPath = "", writtenAt = 0) {
    this.size = file.size;
    this.stats = new Float64Array(this.size * columns);
    this.#file = file;
    this.#prefix = prefix;
    this.#writtenAt = writtenAt;
  }

  names(): { bytes: Buffer; places: Uint32Array } {
    return this.#file.names();
  }

  pathAt(row: number): RawPath {
    return this.#prefix + this.#file.nameAt(row);
  }

  at(row: number): Indexed {
    return this.#file.at(row);
  }

  /** Gives -1 for a path that is not in the index. */
  rowOf(path: RawPath): number {
    return this.rowIn(path, "");
  }

  /** The row of `start + name`. It is fastest when the names come in order. */
  rowIn(start: RawPath, name: string): number {
    const inside = this.#prefix === "" ? start : start.slice(this.#prefix.length);
    if (!this.#isAt(this.#next, inside, name)) {
      const row = this.#firstFrom(inside, name);
      if (!this.#isAt(row, inside, name)) return -1;
      this.#next = row;
    }
    return this.#next++;
  }

  get(path: RawPath): Indexed | undefined {
    const row = this.rowOf(path);
    return row < 0 ? undefined : this.at(row);
  }

  hasFolder(path: RawPath): boolean {
    const start = `${path.slice(this.#prefix.length)}/`;
    const row = this.#firstFrom(start, "");
    return row < this.size && this.#file.nameAt(row).startsWith(start);
  }

  mayHaveAttributesFile(): boolean {
    return this.#file.mayEndWith(".gitattributes");
  }

  vouchesFor(row: number, found: FileFacts): boolean {
    return row >= 0 && this.#file.vouchesFor(row, found, this.#writtenAt);
  }

  isClean(row: number): boolean {
    return row >= 0 && this.stats[row * columns] !== 0;
  }

  hasCleanRows(): boolean {
    return this.stats.some((mode, at) => mode !== 0 && at % columns === 0);
  }

  cleanRows(): number[] {
    const rows: number[] = [];
    for (let row = 0; row < this.size; row++) if (this.isClean(row)) rows.push(row);
    return rows;
  }

  markClean(row: number, found: FileFacts): void {
    const { stats } = this;
    const at = row * columns;
    stats[at] = found.mode;
    stats[at + 1] = found.size;
    stats[at + 2] = found.ino;
    stats[at + 3] = found.ctimeMs;
    stats[at + 4] = found.mtimeMs;
    stats[at + 5] = found.birthtimeMs || found.mtimeMs;
  }

  unmark(row: number): void {
    this.stats[row * columns] = 0;
  }

  /** Gives nothing unless the row is clean. */
  entryAt(row: number): Entry | undefined {
    if (!this.isClean(row)) return undefined;
    const cell = (column: number) => this.stats[row * columns + column] as number;
    const times = { changed: cell(3), modified: cell(4), born: cell(5) };
    return {
      mode: cell(0),
      size: cell(1),
      id: this.at(row).id,
      inode: cell(2),
      ...times,
      isRacy: false,
    };
  }

  #isAt(row: number, start: RawPath, name: string): boolean {
    return row < this.size && this.#file.compareName(row, start, name) === 0;
  }

  #firstFrom(start: RawPath, name: string): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#file.compareName(middle, start, name) < 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
