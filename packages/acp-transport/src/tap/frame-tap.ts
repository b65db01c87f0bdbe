import {
  fieldsOf,
  isCredentialField,
  MASKED,
  MAX_DEPTH,
  type Masker,
  replaceKeyShapes,
} from "@rollcall/helpers";
import { callListener } from "../rpc/listener.js";
import type { Tap } from "../rpc/types.js";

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

/** `secret` is below a field whose every text is hidden. */
type Place = "plain" | "mcp-server" | "secret";

const QUERY_VALUE = /(?<=[?&][^=&?]{1,64}=)[^&#]+/g;

/** A copy of a frame with known secrets, well-known keys, credential fields, and MCP servers' credentials hidden. */
function maskFrame(frame: unknown, { mask, maskLong }: Masker): unknown {
  function maskText(text: string, key: string, place: Place, previous?: unknown): string {
    if (place === "secret") return MASKED;
    if (key === "method") return maskLong(text);
    if (place === "mcp-server" && isCredentialFlag(previous) && !text.startsWith("-")) return MASKED;
    const masked = replaceKeyShapes(mask(text), MASKED);
    return place === "mcp-server" && /^\w+:\/\//.test(text) ? masked.replace(QUERY_VALUE, MASKED) : masked;
  }

  function copy(value: unknown, key: string, place: Place, depth: number, previous?: unknown): unknown {
    if (typeof value === "string") return maskText(value, key, place, previous);
    if (typeof value !== "object" || value === null) return value;
    // Only a frame of our own can be this deep.
    if (depth > MAX_DEPTH) return "[nested too deeply]";
    if (Array.isArray(value))
      return value.map((item, at) => copy(item, key, place, depth + 1, value[at - 1]));
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [
        maskLong(name),
        copy(item, name, placeOf(name, value, place), depth + 1),
      ]),
    );
  }
  return copy(frame, "", "plain", 0);
}

function isCredentialFlag(arg: unknown): boolean {
  return typeof arg === "string" && /^--[\w-]+$/.test(arg) && isCredentialField(arg);
}

function placeOf(key: string, parent: object, place: Place): Place {
  if ("name" in parent && "value" in parent && typeof parent.name === "string") {
    if (key === "name") return "plain";
    if (key === "value" && isCredentialField(parent.name)) return "secret";
  }
  if (place === "secret" || key === "headers" || isCredentialField(key)) return "secret";
  if (key === "env" && place === "mcp-server") return "secret";
  return key === "mcpServers" ? "mcp-server" : place;
}
