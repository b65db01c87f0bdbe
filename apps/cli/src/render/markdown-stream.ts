import { Lexer } from "marked";

/** A block that grows past this is cut at a line, so that parsing it again and again stays cheap. */
const longestBlock = 8192;

/** Cuts Markdown that arrives in pieces into blocks that later text can no longer change. */
export class MarkdownStream {
  /** The block that is still being written. */
  open = "";

  /** Gives the text of the blocks that this piece has finished. */
  push(piece: string): string[] {
    const finished: string[] = [];
    for (let from = 0; from < piece.length; from += longestBlock) {
      const part = piece.slice(from, from + longestBlock);
      this.open += part;
      if (part.includes("\n")) finished.push(this.#take(this.#startOfLastBlock()));
      if (this.open.length > longestBlock) finished.push(this.#cutLongBlock());
    }
    return finished.filter((text) => text.trim());
  }

  end(): string {
    return this.#take(this.open.length);
  }

  #take(length: number): string {
    const taken = this.open.slice(0, length);
    this.open = this.open.slice(length);
    return taken;
  }

  /** Only whole lines are looked at, since the start of a line can still turn out to continue a block. */
  #startOfLastBlock(): number {
    const lines = this.open.slice(0, this.open.lastIndexOf("\n") + 1);
    try {
      const last = new Lexer().blockTokens(lines, []).findLast(({ type }) => type !== "space");
      return last ? Math.max(lines.lastIndexOf(last.raw.trimEnd()), 0) : 0;
    } catch {
      return 0;
    }
  }

  #cutLongBlock(): string {
    const [fence = ""] = /^\s*(`{3,}|~{3,})/.exec(this.open)?.slice(1) ?? [];
    const lastBreak = Math.max(this.open.lastIndexOf("\n"), 0) || this.open.lastIndexOf(" ");
    const taken = this.#take(lastBreak > longestBlock / 2 ? lastBreak + 1 : this.open.length);
    if (fence) this.open = `${fence}\n${this.open}`;
    return taken;
  }
}
