import type { CheckResult, FileChange } from "@rollcall/acp-task";
import { clip, plural } from "../output/layout.js";
import { plain } from "../output/plain.js";
import type { Page } from "./tool.js";

const shownCheckLines = 8;
const longestLine = 500;

export function describeChanges(changes: readonly FileChange[] = []): string {
  if (changes.length === 0) return "no changes";
  const total = (field: "added" | "removed") => changes.reduce((sum, change) => sum + change[field], 0);
  return `${plural(changes.length, "file")} +${total("added")} -${total("removed")}`;
}

/** The end of what a check printed. */
export function checkLines({ output }: CheckResult, { style, columns }: Page): string[] {
  const lines = plain(output)
    .replaceAll("\t", "  ")
    .split("\n")
    .filter((line) => line.trim());
  return lines
    .slice(-shownCheckLines)
    .map((line) => style.dim(`  │ ${clip(line, Math.min(columns, longestLine) - 4)}`));
}
