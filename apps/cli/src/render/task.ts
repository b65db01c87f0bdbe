import type { CheckResult, FileChange, TaskSummary } from "@rollcall/acp-task";
import { clip, plural } from "../output/layout.js";
import { plain } from "../output/plain.js";
import type { Page } from "./tool.js";

const shownCheckLines = 8;
const longestLine = 500;

export function describeChanges(changes: readonly FileChange[] = []): string {
  const total = (field: "added" | "removed") => changes.reduce((sum, change) => sum + change[field], 0);
  return describeCount({ files: changes.length, added: total("added"), removed: total("removed") });
}

export function describeCount({ files, added, removed }: NonNullable<TaskSummary["changes"]>): string {
  return files === 0 ? "no changes" : `${plural(files, "file")} +${added} -${removed}`;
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
