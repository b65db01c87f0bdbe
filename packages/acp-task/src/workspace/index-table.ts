import type { Stats } from "node:fs";
import type { Entry } from "./entry.js";
import type { RawPath } from "./paths.js";

/** A line of `ls-files --stage -v` up to its tab: a letter for the flags, the mode, the id and the stage. */
export type IndexLine = string;

export const modeIn = (line: IndexLine): string => line.slice(2, 8);
export const idIn = (line: IndexLine): string => line.slice(9, -2);

const columns = 6;

/**
 * A repository's index, and what the disk had for each file that is just as the index says. Most files of a large
 * repository are such files. An object and a map entry for each would cost several times as much as `git status`.
 */
export class IndexTable {
  readonly size: number;
  /** For each row: the mode, size, inode and times. The mode is zero unless the file is as the index says. */
  readonly stats: Float64Array;
  readonly #listing: string;
  readonly #prefix: RawPath;
  readonly #starts: number[] = [0];
  readonly #lineLength: number;
  #next = 0;

  /** `listing` is the output of `ls-files -z --stage -v`, which is sorted. All paths get the `prefix`. */
  constructor(listing = "", prefix: RawPath = "") {
    for (let end = listing.indexOf("\0"); end >= 0; end = listing.indexOf("\0", end + 1))
      this.#starts.push(end + 1);
    this.size = this.#starts.length - 1;
    this.stats = new Float64Array(this.size * columns);
    this.#listing = listing;
    this.#prefix = prefix;
    this.#lineLength = listing.indexOf("\t");
  }

  pathAt(row: number): RawPath {
    return this.#prefix + this.#nameAt(row);
  }

  lineAt(row: number): IndexLine {
    const start = this.#starts[row] as number;
    return this.#listing.slice(start, start + this.#lineLength);
  }

  /** Gives -1 for a path that is not in the index. It is fastest when paths come in order. */
  rowOf(path: RawPath): number {
    const name = path.slice(this.#prefix.length);
    const isNext = this.#isAt(this.#next, name);
    const row = isNext ? this.#next : this.#firstFrom(name);
    if (!isNext && !this.#isAt(row, name)) return -1;
    this.#next = row + 1;
    return row;
  }

  get(path: RawPath): IndexLine | undefined {
    const row = this.rowOf(path);
    return row < 0 ? undefined : this.lineAt(row);
  }

  hasFolder(path: RawPath): boolean {
    const start = `${path.slice(this.#prefix.length)}/`;
    return this.#nameAt(this.#firstFrom(start)).startsWith(start);
  }

  hasAttributesFile(): boolean {
    return /[\t/]\.gitattributes\0/.test(this.#listing);
  }

  /** Any other letter marks a file that git does not look at, such as one that is assumed to be unchanged. */
  isWatched(row: number): boolean {
    const start = this.#starts[row] as number;
    return this.#listing[start] === "H" && !this.#listing.startsWith("160000", start + 2);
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

  markClean(row: number, found: Stats): void {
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
      id: idIn(this.lineAt(row)),
      inode: cell(2),
      ...times,
      isRacy: false,
    };
  }

  /** Empty past the last row. */
  #nameAt(row: number): RawPath {
    if (row >= this.size) return "";
    return this.#listing.slice(
      (this.#starts[row] as number) + this.#lineLength + 1,
      (this.#starts[row + 1] as number) - 1,
    );
  }

  #isAt(row: number, name: RawPath): boolean {
    const start = (this.#starts[row] as number) + this.#lineLength + 1;
    return this.#starts[row + 1] === start + name.length + 1 && this.#listing.startsWith(name, start);
  }

  #firstFrom(name: RawPath): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#nameAt(middle) < name) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
