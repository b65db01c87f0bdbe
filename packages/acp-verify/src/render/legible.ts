import { stripVTControlCharacters } from "node:util";

/** An agent's text on one line, without the codes that colour, hide or reorder what a reader sees. */
export function legible(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\s+/g, " ")
    .replace(/[\p{Cc}\p{Bidi_Control}]/gu, "")
    .trim();
}
