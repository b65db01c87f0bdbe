import { spellOutCodes, type TextFilter } from "@rollcall/helpers";
import { masker } from "./channel.js";

/** C0 but for tab and newline, DEL, C1, and the overrides and isolates that reorder text. */
const control = "[\\0-\\x08\\x0b-\\x1f\\x7f-\\x9f\\u202a-\\u202e\\u2066-\\u2069]";
/** A title, a link or a clipboard write. It is bounded, so that one left open cannot swallow an answer. */
const openString = "(?:\\x1b[\\]PX^_]|[\\x90\\x98\\x9d-\\x9f])[^\\x07\\x1b\\n\\x80-\\x9f]{0,4096}";
const openCsi = "(?:\\x1b\\[|\\x9b)[0-?]{0,64}[ -/]{0,4}";
const openEscape = "\\x1b[ -/]{0,4}";

const codes = new RegExp(
  `${openString}(?:[\\x07\\x9c]|\\x1b\\\\)|${openCsi}[@-~]|${openEscape}[0-~]|${control}`,
  "g",
);
const unfinished = new RegExp(`(?:${openString}\\x1b?|${openCsi}|${openEscape}|\\r|[\\ud800-\\udbff])$`);
const needsCare = new RegExp(`${control}|[\\ud800-\\udbff]$`);

function strip(text: string): string {
  // A lone CR would let later text overwrite earlier text.
  return text.replace(/\r\n?/g, "\n").replace(codes, "");
}

/** Prose from an agent, without its control codes or any credential. */
export function plain(text: string): string {
  return masker.mask(strip(text));
}

/** As `plain`, for a place that has room for one line. */
export function plainLine(text: string): string {
  return plain(text).replace(/\s+/g, " ").trim();
}

/** For what a person judges, such as a command or a diff: control codes are shown, and credentials are not. */
export function literal(text: string): string {
  return spellOutCodes(masker.mask(text));
}

/** `plain` for text in pieces, wherever the pieces are cut. */
export function createPlainFilter(): TextFilter {
  const secret = masker.filter();
  let held = "";
  return {
    push(piece) {
      if (!held && !needsCare.test(piece)) return secret.push(piece);
      const text = held + piece;
      held = unfinished.exec(text)?.[0] ?? "";
      return secret.push(strip(text.slice(0, text.length - held.length)));
    },
    end() {
      const rest = secret.push(strip(held)) + secret.end();
      held = "";
      return rest;
    },
  };
}

const widest = 400;

/** The lines of an agent's stderr that say something. Its stack frames would push the cause out of view. */
export function tellingLines(stderr: string): string[] {
  return plain(stderr)
    .split("\n")
    .filter((line) => line.trim() && !/^\s+at /.test(line))
    .map((line) =>
      line.length > widest ? `${line.slice(0, widest / 2)} … ${line.slice(-widest / 2)}` : line,
    );
}

/** The one line that most likely names the cause. */
export function likelyCause(stderr: string): string | undefined {
  const lines = tellingLines(stderr);
  return (lines.findLast((line) => /error\b.*:/i.test(line)) ?? lines.at(-1))?.trim();
}
