import type { FileDiff } from "@rollcall/acp-client";
import { structuredPatch } from "diff";
import { literal } from "../output/plain.js";
import type { Style } from "../output/style.js";

/** Comparing takes time in the square of the changes. Past this many, all is shown as replaced. */
const maxEditLength = 1000;

/** The lines of a change, each led by `+`, `-`, a space, or `@` between two hunks. */
export function diffLines({ oldText, newText, patch }: FileDiff): string[] {
  if (patch !== undefined && newText === undefined) {
    const lines = splitLines(patch);
    return lines.slice(lines.findIndex((line) => line.startsWith("@@")) + 1);
  }
  const [before, after] = [oldText ?? "", newText ?? ""];
  const hunks = structuredPatch("", "", before, after, "", "", { context: 2, maxEditLength })?.hunks;
  if (!hunks)
    return [...splitLines(before).map((line) => `-${line}`), ...splitLines(after).map((line) => `+${line}`)];
  return hunks
    .flatMap(({ lines }, index) => (index === 0 ? lines : ["@", ...lines]))
    .filter((line) => !line.startsWith("\\"));
}

/** `fit` may shorten the line before it is coloured. */
export function paintDiffLine(line: string, style: Style, fit: (text: string) => string): string {
  const sign = line.charAt(0);
  if (sign === "@") return style.dim("⋮");
  const body = (/^[-+ ]/.test(line) ? line.slice(1) : line).replace(/\r$/, "").replaceAll("\t", "    ");
  if (sign === "+") return style.green(fit(`+ ${literal(body)}`));
  return sign === "-" ? style.red(fit(`- ${literal(body)}`)) : style.dim(fit(`  ${literal(body)}`));
}

function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
