import type { OutputTail } from "../tools/output-tail.js";

const mostTerminals = 512;
const mostCharacters = 16 * 2 ** 20;

/** An agent may never release a terminal. So the oldest that have ended lose their output, and later all else. */
export class EndedTerminals {
  readonly #release: (id: string) => void;
  readonly #ids: string[] = [];
  readonly #outputs: { output: OutputTail; size: number }[] = [];
  #characters = 0;

  constructor(release: (id: string) => void) {
    this.#release = release;
  }

  add(id: string, output: OutputTail): void {
    const size = output.read().output.length;
    this.#outputs.push({ output, size });
    this.#characters += size;
    while (this.#outputs.length > mostTerminals || this.#characters > mostCharacters) {
      const oldest = this.#outputs.shift();
      oldest?.output.discard();
      this.#characters -= oldest?.size ?? 0;
    }
    if (this.#ids.push(id) > mostTerminals) this.#release(this.#ids.shift() ?? id);
  }
}
