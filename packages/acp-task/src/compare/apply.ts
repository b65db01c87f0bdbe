import { RollcallError } from "@rollcall/acp-client";
import { applyChanges } from "../workspace/apply.js";
import type { CompareResult } from "./compare.js";

/** The passing result with the fewest changed lines. One that changed nothing comes last, and a tie goes to the first. */
export function smallestPassing<Result extends CompareResult>(
  results: readonly Result[],
): Result | undefined {
  const passing = results.filter(({ passed }) => passed);
  const withChanges = passing.filter(({ changes = [] }) => changes.length > 0);
  return withChanges.sort((left, right) => sizeOf(left) - sizeOf(right))[0] ?? passing[0];
}

/** Applies a result's changes to the work tree that `cwd` is in: all of them, or nothing. The index is left alone. */
export async function applyResult(
  { engine, patchFile, changesFile }: CompareResult,
  cwd = ".",
): Promise<void> {
  if (patchFile === undefined) return;
  const hint = `The patch is kept in ${patchFile}.`;
  if (changesFile === undefined) {
    throw new RollcallError("patch-failed", `The result of ${engine} has no \`changesFile\` to apply.`, {
      hint,
    });
  }
  await applyChanges(changesFile, { cwd }).catch((cause: Error) => {
    throw new RollcallError("patch-failed", `The patch of ${engine} was not applied. ${cause.message}`, {
      hint,
      cause,
    });
  });
}

/** A binary file or a rename has no lines, and counts as one. */
function sizeOf({ changes = [] }: CompareResult): number {
  return changes.reduce((sum, { added, removed }) => sum + Math.max(1, added + removed), 0);
}
