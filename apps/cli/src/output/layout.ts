import measure from "fast-string-truncated-width";
import { wrapAnsi } from "fast-wrap-ansi";

/** In terminal cells. Colours take none. */
export function width(text: string): number {
  return measure(text).width;
}

export function pad(text: string, columns: number): string {
  return text + " ".repeat(Math.max(0, columns - width(text)));
}

/** Cuts one uncoloured line to fit. */
export function clip(text: string, columns: number): string {
  const { index, truncated } = measure(text, { limit: Math.max(columns, 1), ellipsis: "…" });
  return truncated ? `${text.slice(0, index)}…` : text;
}

/** Breaks text at spaces, with `lead` before the first line and as much space before the others. */
export function hang(lead: string, text: string, columns: number): string[] {
  const margin = width(lead);
  const room = Math.max(columns - margin, 10);
  const lines = (Number.isFinite(room) ? wrapAnsi(text, room, { hard: true }) : text).split("\n");
  return lines.map((line, index) => (index === 0 ? lead : " ".repeat(margin)) + line);
}

export { formatDuration as duration, plural } from "@rollcall/helpers";

/** The lines of each block that has any, with a blank line between two blocks. */
export function paragraphs(blocks: readonly (readonly string[])[]): string[] {
  return blocks.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : [])).slice(1);
}

/** Breaks text that is too wide, and keeps its own spaces. */
export function wrapAsIs(text: string, columns: number): string[] {
  if (!Number.isFinite(columns)) return text.split("\n");
  return wrapAnsi(text.replaceAll("\t", "    "), Math.max(columns, 10), { hard: true, trim: false }).split(
    "\n",
  );
}
