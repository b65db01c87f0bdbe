import type { Masker } from "@rollcall/helpers";
import { fieldsOf } from "@rollcall/helpers";
import { callListener } from "../rpc/listener.js";
import type { Tap } from "../rpc/types.js";
import { maskFrame } from "./mask-frame.js";

type Entry = Parameters<Tap>[0];

const MAX_WAIT_MS = 1000;

/**
 * Gives a tap its own masked copy of each frame, so that it can neither leak nor alter the real one. A notification
 * whose `text` ends like the start of a secret waits for the next one, which may hold the rest.
 */
export class FrameTap {
  readonly #tap: Tap;
  readonly #masker: Masker;
  readonly #startedAt = performance.now();
  #waiting: { entry: Entry; piece: { text: string } }[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(tap: Tap, masker: Masker) {
    this.#tap = tap;
    this.#masker = masker;
  }

  see(dir: Entry["dir"], frame: unknown): void {
    const t = Math.round(performance.now() - this.#startedAt);
    const entry = { t, dir, frame: maskFrame(frame, this.#masker) };
    const { id, params } = fieldsOf(entry.frame);
    const piece = dir === "in" && id === undefined ? findPiece(params) : undefined;
    if (!piece) {
      this.flush();
      return callListener(this.#tap, entry);
    }
    this.#waiting.push({ entry, piece });
    if (this.#masker.heldBack(this.#waitingText) === 0) this.flush();
    else this.#timer ??= setTimeout(() => this.flush(), MAX_WAIT_MS).unref();
  }

  /** Where the pieces spell a secret, the first gets all of their text, masked, and the others get none. */
  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const text = this.#waitingText;
    const masked = this.#waiting.length > 1 ? this.#masker.mask(text) : text;
    for (const [index, { entry, piece }] of this.#waiting.splice(0).entries()) {
      if (masked !== text) piece.text = index === 0 ? masked : "";
      callListener(this.#tap, entry);
    }
  }

  get #waitingText(): string {
    return this.#waiting.map(({ piece }) => piece.text).join("");
  }
}

function findPiece(value: unknown): { text: string } | undefined {
  const fields = fieldsOf(value);
  if (typeof fields.text === "string") return fields as { text: string };
  return Object.values(fields).map(findPiece).find(Boolean);
}
