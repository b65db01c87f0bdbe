import { MAX_DEPTH } from "../fields.js";
import { isCredentialField } from "./credentials.js";
import { replaceKeyShapes, unfinishedKeyLength } from "./values.js";

export type Mask = (text: string) => string;

/** Rewrites text that arrives in pieces. It may hold some back until it sees what follows. */
export interface TextFilter {
  push(text: string): string;
  /** Gives what is held back, and starts afresh. */
  end(): string;
}

export const MASKED = "***";

/** A number, or a key such as `x`, is hidden where it stands alone, and not inside a longer word. */
const WHOLE_WORD_ONLY = /^(?:[A-Za-z\d]{1,4}|\d+)$/;
/** A secret of this length is in no name or setting by chance. */
const LONG = /^(?!\d+$).{16}/s;

interface Rule {
  spelling: string;
  pattern: string | RegExp;
  replacement: string;
}

/** Hides secrets, as they are and as JSON or a URL would spell them. */
export class Masker {
  readonly #keyShapes: boolean;
  #rules: Rule[] = [];
  #longRules: Rule[] = [];

  /** `keyShapes` also hides keys that it was not told of, such as `sk-…`. That is for what we store. */
  constructor(secrets: Iterable<string> = [], { keyShapes = false }: { keyShapes?: boolean } = {}) {
    this.#keyShapes = keyShapes;
    this.add(secrets);
  }

  get isEmpty(): boolean {
    return this.#rules.length === 0 && !this.#keyShapes;
  }

  add(secrets: Iterable<string>): void {
    const spellings = new Set([
      ...this.#rules.map(({ spelling }) => spelling),
      ...[...secrets].flatMap(spell),
    ]);
    spellings.delete("");
    // Longest first, or a secret that contains another would be left half visible.
    this.#rules = [...spellings].sort((a, b) => b.length - a.length).map(ruleFor);
    this.#longRules = this.#rules.filter(({ spelling }) => LONG.test(spelling));
  }

  readonly mask: Mask = (text) => this.#apply(this.#rules, text);

  /** For a name, a setting or finished JSON, where a short secret would match by chance. */
  readonly maskLong: Mask = (text) => this.#apply(this.#longRules, text);

  /** Hides a secret that is split across pieces, by holding back an ending that could be its start. */
  filter(): TextFilter {
    let held = "";
    return {
      push: (piece) => {
        const text = held + piece;
        const cut = text.length - this.heldBack(text);
        held = text.slice(cut);
        return this.mask(text.slice(0, cut));
      },
      end: () => {
        const rest = this.mask(held);
        held = "";
        return rest;
      },
    };
  }

  /** How many characters at the end of a text could be part of a secret that goes on, and so must wait for the rest. */
  heldBack(text: string): number {
    let cut = text.length - (this.#keyShapes ? unfinishedKeyLength(text) : 0);
    // The cut moves back until no secret, whole or begun, lies across it.
    for (let before = -1; before !== cut; ) {
      before = cut;
      for (const { spelling } of this.#rules) cut = startAcross(text, cut, spelling);
    }
    return text.length - cut;
  }

  #apply(rules: readonly Rule[], text: string): string {
    let masked = text;
    for (const { spelling, pattern, replacement } of rules) {
      if (masked.includes(spelling)) masked = masked.replaceAll(pattern, () => replacement);
    }
    return this.#keyShapes ? replaceKeyShapes(masked, MASKED) : masked;
  }
}

/** Gives a function that hides each secret, as it is and as JSON or a URL would spell it. */
export function createMask(secrets: Iterable<string>): Mask {
  return new Masker(secrets).mask;
}

/** Where an occurrence starts that begins before `cut` and goes on after it, or else `cut`. */
function startAcross(text: string, cut: number, spelling: string): number {
  const first = spelling.charAt(0);
  let start = text.indexOf(first, cut - spelling.length + 1);
  while (start !== -1 && start < cut) {
    if (spelling.startsWith(text.slice(start, start + spelling.length))) return start;
    start = text.indexOf(first, start + 1);
  }
  return cut;
}

function spell(secret: string): string[] {
  const inForm = new URLSearchParams({ "": secret }).toString().slice(1);
  // A private key is also shown with line numbers, or in part.
  const longLines = secret.includes("\n")
    ? secret.split(/\r?\n/).filter((line) => /^[\w+/=]{32,}$/.test(line))
    : [];
  return [
    secret,
    secret.trim(),
    JSON.stringify(secret).slice(1, -1),
    inForm,
    inForm.replaceAll("+", "%20"),
    ...longLines,
  ];
}

/** A secret that was given with its place, as `NAME=word` or `://user:word@`, keeps that place. */
function ruleFor(spelling: string): Rule {
  const [, user] = /^:\/\/([^:]*:)?.+@$/.exec(spelling) ?? [spelling, null];
  if (user !== null) return { spelling, pattern: spelling, replacement: `://${user ?? ""}${MASKED}@` };
  const name = /^([\w.-]+)=[^=]/.exec(spelling)?.[1];
  if (name && (isCredentialField(name) || /pass$|pwd$/i.test(name))) {
    const pattern = new RegExp(`${spelling.replaceAll(/[^\w\s]/g, "\\$&")}(?!\\w)`, "g");
    return { spelling, pattern, replacement: `${name}=${MASKED}` };
  }
  const pattern = WHOLE_WORD_ONLY.test(spelling) ? new RegExp(`\\b${spelling}\\b`, "g") : spelling;
  return { spelling, pattern, replacement: MASKED };
}

/** Room for any frame inside our own records. Only a log from before frames had a limit can be deeper. */
const MAX_COPIED_DEPTH = MAX_DEPTH + 64;

/** Fields that hold a setting or a word from a fixed list, which a reader needs as it is. */
const SETTINGS = new Set([
  ..."type kind status outcome stopReason level code of by via delivery needs".split(" "),
  ..."id turnId at expiresAt engine host cwd api model mode effort".split(" "),
]);
/** Fields whose whole contents are the agent's, names included. */
const FREE_FORM = new Set(["input", "output", "raw", "data", "answers"]);

/** A copy with the secrets in its texts hidden. Its structure, its numbers and its settings stay as they are. */
export function maskJson<Value>(value: Value, { mask, maskLong, isEmpty }: Masker): Value {
  function copy(item: unknown, isFreeForm: boolean, depth: number): unknown {
    if (typeof item === "string") return mask(item);
    if (typeof item !== "object" || item === null) return item;
    if (depth > MAX_COPIED_DEPTH) return "[nested too deeply]";
    if (Array.isArray(item)) return item.map((entry) => copy(entry, isFreeForm, depth + 1));
    if ("toJSON" in item && typeof item.toJSON === "function")
      return copy(item.toJSON(), isFreeForm, depth + 1);
    const fields = Object.entries(item).map(([key, field]) => {
      if (isFreeForm) return [mask(key), copy(field, true, depth + 1)];
      const isSetting = typeof field === "string" && SETTINGS.has(key);
      return [maskLong(key), isSetting ? maskLong(field) : copy(field, FREE_FORM.has(key), depth + 1)];
    });
    return Object.fromEntries(fields);
  }
  return isEmpty ? value : (copy(value, false, 0) as Value);
}
