import { dirname, isAbsolute, join, resolve } from "node:path";
import { pathInside, realPath, toRawPath } from "../paths.js";

/** Knows where each copied folder went, and turns what names the original into what names the copy. */
export class Relocation {
  /** An inner folder comes before one that holds it. */
  readonly #moves: { from: string; to: string }[] = [];
  readonly #spellings = new Map<string, string>();

  /** `from` has no link in it. */
  add(from: string, to: string): void {
    this.#moves.push({ from, to });
    this.#moves.sort((a, b) => b.from.length - a.from.length);
    this.#spellings.set(from, to);
  }

  clone(): Relocation {
    const clone = new Relocation();
    for (const { from, to } of this.#moves) clone.add(from, to);
    for (const [from, to] of this.#spellings) clone.#spellings.set(from, to);
    return clone;
  }

  /** Where an absolute path is in the copy. Nothing for one that was not copied. */
  path(path: string): string | undefined {
    if (!isAbsolute(path)) return undefined;
    // A folder can also be named through a link, such as /tmp on macOS.
    let named: string | undefined;
    for (let up = resolve(path); dirname(up) !== up; up = dirname(up)) {
      const move = this.#moves.find(({ from }) => from === realPath(up));
      if (move) this.#spellings.set(up, move.to);
      if (move) named ??= join(move.to, pathInside(up, path) ?? "");
    }
    const real = realPath(path);
    const move = this.#moves.find(({ from }) => pathInside(from, real) !== undefined);
    return named ?? (move && join(move.to, pathInside(move.from, real) ?? ""));
  }

  /** Whether a folder holds one that was copied. */
  holdsOriginal(folder: string): boolean {
    return this.#moves.some(({ from }) => pathInside(realPath(folder), from) !== undefined);
  }

  /** Rewrites the paths in a text. With `raw`, the text has one character for each byte. */
  text(text: string, { raw = false }: { raw?: boolean } = {}): string {
    const encode = raw ? toRawPath : String;
    const pairs = new Map<string, string>();
    for (const [from, to] of this.#spellings) {
      pairs.set(encode(from), encode(to));
      // As a Windows path is written in Python and JSON.
      pairs.set(encode(from).replaceAll("\\", "\\\\"), encode(to).replaceAll("\\", "\\\\"));
    }
    const choices = [...pairs.keys()]
      .sort((a, b) => b.length - a.length)
      .map((path) => path.replaceAll(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
    const pattern = new RegExp(`(?<![\\w.])(?:${choices.join("|")})(?=$|[\\\\/:;,"'\`)\\]\\r\\n]| +-)`, "g");
    return text.replaceAll(pattern, (found) => pairs.get(found) ?? found);
  }
}
