import type { Mask } from "@rollcall/helpers";

// An import would load all that `util` leaves for later, worker threads included.
const { stripVTControlCharacters } = process.getBuiltinModule("node:util");

const SHOWN_LENGTH = 4096;
/** More is kept than is shown, so that a secret is still whole when it is masked. */
export const KEPT_LENGTH = 32_768;

// Node's own function leaves most of a window title behind.
// oxlint-disable-next-line no-control-regex
const OPERATING_SYSTEM_COMMAND = /\u001b\][^\u0007\u001b\n]*(?:\u0007|\u001b\\)/g;
const CONTROL_CHARACTER = /[^\P{Cc}\n\t]/gu;

/** The end of a stream of text, in bounded memory. */
export class Tail {
  #text = "";

  append(text: string): void {
    this.#text += text;
    if (this.#text.length <= 2 * KEPT_LENGTH) return;
    // The cut may fall inside a secret, so the rest of that word goes too.
    this.#text = this.#text.slice(-KEPT_LENGTH).replace(/^\S{0,4096}/, "");
  }

  /** Safe to print: no terminal codes and no secrets. */
  show(mask: Mask, unfinished = ""): string {
    const text = mask(this.#text + unfinished).replaceAll(OPERATING_SYSTEM_COMMAND, "");
    const plain = stripVTControlCharacters(text).replaceAll(CONTROL_CHARACTER, "");
    return mask(plain)
      .trim()
      .slice(-SHOWN_LENGTH)
      .replace(/^[\udc00-\udfff]/, "");
  }
}
