import { realpath } from "node:fs/promises";
import { basename, dirname, resolve } from "node:path";
import { RollcallError } from "@rollcall/acp-client";
import { decodeUserText } from "@rollcall/helpers";
import { execa } from "execa";

/** A file's text in a commit of its repository, or nothing if the commit has no such file. */
export async function textAtCommit(file: string, ref: string): Promise<string | undefined> {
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
