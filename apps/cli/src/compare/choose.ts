import { select } from "@clack/prompts";
import type { CompareResult } from "@rollcall/acp-task";
import { stderr } from "../output/channel.js";
import { joinLines } from "../output/layout.js";
import { literal, plainLine } from "../output/plain.js";
import { ask } from "../prompts/ask.js";
import { describeChanges } from "../render/task.js";

const maxShownLines = 2000;

/** Lets a person read the patches and pick one. Resolves with nothing if they pick none. */
export async function choosePatch(
  results: readonly CompareResult[],
  signal: AbortSignal,
): Promise<CompareResult | undefined> {
  const asking = { signal, onInterrupt() {} };
  const options = results.flatMap((result, index) => {
    if (!result.changes?.length) return [];
    const hint = `${result.passed ? "passed" : "did not pass"}, ${describeChanges(result.changes)}`;
    return { value: index, label: `View the patch of ${plainLine(result.engine)}`, hint };
  });
  while (options.length > 0) {
    const index = await ask(asking, [], (common) =>
      select({
        ...common,
        message: "What next?",
        options: [{ value: -1, label: "Finish, and apply nothing" }, ...options],
      }),
    );
    const result = results[index ?? -1];
    if (!result) return undefined;
    stderr.write(`\n${joinLines(patchLines(result))}\n`);
    const apply = await ask(asking, [], (common) =>
      select({
        ...common,
        message: `Apply the patch of ${plainLine(result.engine)}?`,
        options: [
          { value: false, label: "No, go back" },
          { value: true, label: "Yes, apply it" },
        ],
      }),
    );
    if (apply !== false) return apply ? result : undefined;
  }
  return undefined;
}

function patchLines({ patch, patchFile }: CompareResult): string[] {
  const { green, red, bold, dim } = stderr.style;
  const lines = (patch ?? "")
    .replaceAll(/^GIT binary patch\n[^]*?(?=^diff --git |(?![^]))/gm, "A binary file\n")
    .split(/\r?\n/);
  const shown = lines.slice(0, maxShownLines).map((line) => {
    const paint = line.startsWith("diff ") ? bold : { "+": green, "-": red, "@": dim }[line.charAt(0)];
    return (paint ?? String)(literal(line));
  });
  return patch === undefined || lines.length > maxShownLines
    ? [...shown, dim(`The whole patch is in ${patchFile}`)]
    : shown;
}
