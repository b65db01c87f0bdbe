import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { readUserFile } from "@rollcall/helpers";
import writeFileAtomic from "write-file-atomic";
import { reasonOf } from "../checks/check.js";
import { formatBaseline, parseBaseline } from "./format.js";
import { textAtCommit } from "./git.js";
import type { Baseline } from "./types.js";

export interface ReadBaselineOptions {
  /** Read the file as it was in this git commit. */
  ref?: string;
}

/** Nothing if there is no such file. Rejects with `invalid-baseline`, `baseline-too-new` or `invalid-ref`. */
export async function readBaseline(
  file: string,
  { ref }: ReadBaselineOptions = {},
): Promise<Baseline | undefined> {
  const text = await (ref === undefined ? readUserFile(file, "invalid-baseline") : textAtCommit(file, ref));
  return text === undefined ? undefined : parseBaseline(text, ref === undefined ? file : `${ref}:${file}`);
}

/** Writes atomically. A file that `readBaseline` would refuse is refused here too, and left as it is. */
export async function writeBaseline(file: string, baseline: Baseline): Promise<void> {
  const earlier = await readUserFile(file, "invalid-baseline");
  if (earlier !== undefined) parseBaseline(earlier, file);
  const text = formatBaseline(baseline, earlier);
  parseBaseline(text, `The new ${file}`);
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFileAtomic(file, text);
  } catch (cause) {
    throw new RollcallError("write-failed", `Cannot write ${file}: ${reasonOf(cause)}`, { cause });
  }
}
