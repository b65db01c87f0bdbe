import { maskJson } from "@rollcall/helpers";
import { masker } from "./secret.js";

/** JSON allows these raw in a string, but a terminal obeys them, and some readers split lines at them. */
const unsafe = /[\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;

/** JSON that loses nothing but credentials, and is safe on a terminal, with a newline after it. */
export function jsonLine(value: unknown, indent?: number): string {
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(maskJson(value, masker), undefined, indent).replace(unsafe, escape)}\n`;
}
