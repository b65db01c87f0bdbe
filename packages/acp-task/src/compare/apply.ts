import { resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { findRepository } from "../git/repository.js";
import { applyPatch } from "../git/snapshots.js";
import type { CompareResult } from "./compare.js";

/** The passing result with the fewest changed lines. One that changed nothing comes last, and a tie goes to the first. */
export function smallestPassing<Result extends CompareResult>(
  results: readonly Result[],
): Result | undefined {
  const passing = results.filter(({ passed }) => passed);
  const withChanges = passing.filter(({ changes = [] }) => changes.length > 0);
  return withChanges.sort((left, right) => sizeOf(left) - sizeOf(right))[0] ?? passing[0];
}

/** Applies a result's patch to the work tree that `cwd` is in: all of it, or nothing. The index is left alone. */
export async function applyResult(
  { engine, patch, patchFile, changes = [] }: CompareResult,
  cwd = ".",
): Promise<void> {
  const hint = `The patch is kept in ${patchFile}.`;
  const missing = changes.find(({ tooLarge }) => tooLarge);
  if (missing) {
    const message = `The patch of ${engine} was not applied, because it lacks ${missing.path}, which is over 100 MiB.`;
    throw new RollcallError("patch-failed", message, { hint });
  }
  if (patchFile === undefined || patch === "") return;
  const { root } = await findRepository(resolve(cwd), "A patch");
  await applyPatch(root, patchFile).catch((cause: Error) => {
    const message = `The patch of ${engine} no longer applies, so nothing was changed. ${cause.message}`;
    throw new RollcallError("patch-failed", message, { hint, cause });
  });
}

/** A binary file or a rename has no lines, and counts as one. */
function sizeOf({ changes = [] }: CompareResult): number {
  return changes.reduce((sum, { added, removed }) => sum + Math.max(1, added + removed), 0);
}
