import type { FileDiff } from "@rollcall/acp-client";
import { structuredPatch } from "diff";
import type { Style } from "../output/channel.js";
import { literal } from "../output/plain.js";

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

/** A patch from git, with a heading for each file, and without the data of binary ones. */
export function patchLines(patch: string, style: Style): string[] {
  return patch
    .split(/^diff --git /m)
    .slice(1)
    .flatMap((file) => {
      const [names = "", ...lines] = splitLines(file);
      const start = lines.findIndex((line) => /^(@@|GIT binary patch)/.test(line));
      const facts = (start === -1 ? lines : lines.slice(0, start)).filter((line) =>
        /^(new|deleted|rename from) /.test(line),
      );
      const name =
        /^a\/(.*) b\/\1$/.exec(names)?.[1] ??
        lines.find((line) => line.startsWith("rename to "))?.slice(10) ??
        names;
      const notes = facts.map((fact) => ` · ${fact.replace(/ file mode \d+$/, "")}`).join("");
      const heading = style.bold(literal(name)) + style.dim(literal(notes));
      if (start === -1) return [heading];
      if (!lines[start]?.startsWith("@@")) return [heading, style.dim("  binary")];
      const body = lines.slice(start + 1).filter((line) => !line.startsWith("\\"));
      return [heading, ...body.map((line) => paintDiffLine(line, style, String))];
    });
}

function splitLines(text: string): string[] {
  return text === "" ? [] : text.replace(/\n$/, "").split("\n");
}
