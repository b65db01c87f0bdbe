// How an agent's text and a task's figures are written, wherever they are shown.

// An import would load all that `util` leaves for later, worker threads included.
const { stripVTControlCharacters } = process.getBuiltinModule("node:util");

/** Control codes but for tab and newline, and characters that hide or reorder text. */
const unseen =
  /[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\u200b\u200e\u200f\u061c\u2028\u2029\ufeff]/g;
/** JSON allows these raw in a string, but a terminal obeys them, and some readers split lines at them. */
const unsafeInJson = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

const hex = (character: string, digits: number) => character.charCodeAt(0).toString(16).padStart(digits, "0");

/** An agent's text on one line, without the codes that colour, hide or reorder what a reader sees. */
export function legible(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\s+/g, " ")
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, "")
    .trim();
}

/** For what a person judges, such as a command or a diff: removing a code could hide text, so it is spelled out. */
export function spellOutCodes(text: string): string {
  return text.replace(unseen, (code) => (code > "\xff" ? `\\u${hex(code, 4)}` : `\\x${hex(code, 2)}`));
}

/** One line of Markdown that shows this text. It must not start a line: only inline syntax and bare links are escaped. */
export function escapeMarkdown(text: string): string {
  return legible(text).replace(/[\\`*_[\]<>|~&$@]|:(?=\S)|(?<=www)\./gi, "\\$&");
}

/** JSON that is safe on a terminal. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(unsafeInJson, (code) => `\\u${hex(code, 4)}`);
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function formatDuration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)} ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(1)} s`;
  return `${Math.floor(ms / 60_000)} min ${Math.floor(ms / 1000) % 60} s`;
}

export function formatCount(value: number): string {
  if (value < 1000) return String(value);
  const [divisor, unit] = value < 999_950 ? [1000, "k"] : [1_000_000, "M"];
  return `${Number((value / divisor).toFixed(1))}${unit}`;
}

/** `~` marks an estimate, and `+` a lower bound. A small amount keeps two digits, so that none reads as free. */
export function formatCost(cost: {
  amount: number;
  currency: string;
  estimated?: true;
  partial?: true;
}): string {
  const { amount, currency, estimated, partial } = cost;
  const digits = amount > 0 && amount < 0.1 ? Math.min(1 - Math.floor(Math.log10(amount)), 8) : 2;
  const figure = amount.toFixed(digits).replace(/(\.\d\d+?)0+$/, "$1");
  const sum = currency === "USD" ? `$${figure}` : `${figure} ${legible(currency)}`;
  return `${estimated ? "~" : ""}${sum}${partial ? "+" : ""}`;
}
