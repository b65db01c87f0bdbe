import { width } from "../output/layout.js";

/** Enough of a line's start to tell code from prose. */
const startLength = 16;

export interface WordWrap {
  push(text: string): string;
  /** Another text begins, on a new line. */
  restart(): void;
}

/**
 * Breaks streamed prose between words, for a terminal. Nothing is held back: a word that turns out too long
 * is erased, and written again on the next line. Code is left alone, so that it can be copied.
 */
export function createWordWrap(columns: () => number): WordWrap {
  let column = 0;
  /** The word under the cursor, while it could still be moved. */
  let word: string | undefined = "";
  let lineStart = "";
  let fenced = false;

  function startLine() {
    column = 0;
    word = "";
    lineStart = "";
  }

  function place(piece: string): string {
    if (piece === "\n") {
      if (/^\s*(```|~~~)/.test(lineStart)) fenced = !fenced;
      startLine();
      return piece;
    }
    if (lineStart.length < startLength) lineStart += piece.slice(0, startLength);
    if (fenced || /^( {4}|\t)/.test(lineStart)) return piece;

    const limit = columns();
    const fits = column + width(piece) <= limit;
    if (piece === " ") {
      word = "";
      column = fits ? column + 1 : limit;
      return fits ? piece : "";
    }
    const begun = word;
    word = begun !== undefined && width(begun + piece) <= limit ? begun + piece : undefined;
    if (fits || word === undefined) {
      // The terminal itself breaks a word that is longer than a line.
      column = (column + width(piece)) % limit || limit;
      return piece;
    }
    const erase = begun ? `\x1b[${column - width(begun) + 1}G\x1b[K` : "";
    column = width(word);
    return `${erase}\n${word}`;
  }

  return {
    push: (text) => (text.match(/[ \n]|[^ \n]+/g) ?? []).map(place).join(""),
    restart() {
      fenced = false;
      startLine();
    },
  };
}
