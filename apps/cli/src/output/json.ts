import { maskJson, printableJson } from "@rollcall/helpers";
import { masker } from "./secret.js";

/** JSON that loses nothing but credentials, and is safe on a terminal, with a newline after it. */
export function jsonLine(value: unknown, indent?: number): string {
  return `${printableJson(maskJson(value, masker), indent)}\n`;
}
