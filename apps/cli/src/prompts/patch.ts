import { select } from "@clack/prompts";
import type { CompareResult } from "@rollcall/acp-task";
import { joinLines, stderr } from "../output/channel.js";
import { plainLine } from "../output/plain.js";
import { describeChanges } from "../render/summary.js";
import { patchLines } from "../render/tool.js";
import { ask } from "./ask.js";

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
    stderr.write(`\n${joinLines(linesOf(result))}\n`);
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

function linesOf({ patch, patchFile }: CompareResult): string[] {
  const lines = patchLines(patch ?? "", stderr.style);
  const shown = lines.slice(0, maxShownLines);
  return patch === undefined || lines.length > maxShownLines
    ? [...shown, stderr.style.dim(`The whole patch is in ${patchFile}`)]
    : shown;
}
