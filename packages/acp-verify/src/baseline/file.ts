import { mkdir, realpath } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { decodeUserText, readUserFile } from "@rollcall/helpers";
import { execa } from "execa";
import writeFileAtomic from "write-file-atomic";
import { reasonOf } from "../checks/check.js";
import { formatBaseline, parseBaseline } from "./format.js";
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

/** A file's text in a commit of its repository, or nothing if the commit has no such file. */
async function textAtCommit(file: string, ref: string): Promise<string | undefined> {
  // git stores a link as its target's name, so it is the target that is looked up.
  const path = await realpath(file).catch(() => resolve(file));

  async function git(...args: string[]): Promise<Buffer> {
    const options = {
      cwd: dirname(path),
      reject: false,
      stripFinalNewline: false,
      encoding: "buffer",
    } as const;
    const { failed, stdout, stderr, originalMessage } = await execa("git", args, options);
    if (!failed) return Buffer.from(stdout);
    throw new RollcallError(
      "invalid-ref",
      `Cannot read ${file} at "${ref}": ${
        Buffer.from(stderr ?? [])
          .toString()
          .trim() || originalMessage
      }`,
      {
        hint: "It needs git, a repository that holds the file, and a commit of it. In a shallow clone, fetch that commit first.",
      },
    );
  }

  const commit = (await git("rev-parse", "--verify", "--end-of-options", `${ref}^{commit}`))
    .toString()
    .trim();
  const listed = await git("--literal-pathspecs", "ls-tree", commit, "--", basename(path));
  if (listed.length === 0) return undefined;
  const bytes = await git("cat-file", "blob", `${commit}:./${basename(path)}`);
  return decodeUserText(bytes, `${ref}:${file}`, "invalid-baseline");
}
