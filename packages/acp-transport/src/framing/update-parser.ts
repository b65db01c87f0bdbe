import type { Envelope } from "./frame.js";

const HEAD = /\{"jsonrpc":"2\.0","method":"session\/update","params":/y;

/**
 * Nearly all that an agent writes is updates, which its JSON library begins in one way. To parse only
 * their params is a sixth faster.
 */
export class UpdateParser {
  /** A failed parse is slow, and what caused one, such as a field after the params, will come again. */
  #failed = false;

  /** Gives what a parse of the whole line would, or nothing. */
  parse(line: string): Envelope | undefined {
    HEAD.lastIndex = 0;
    if (this.#failed || !HEAD.test(line) || line[line.length - 1] !== "}") return undefined;
    try {
      return { jsonrpc: "2.0", method: "session/update", params: JSON.parse(line.slice(HEAD.lastIndex, -1)) };
    } catch {
      this.#failed = true;
      return undefined;
    }
  }
}
