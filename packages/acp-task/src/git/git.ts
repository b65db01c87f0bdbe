import { existsSync } from "node:fs";
import { RollcallError } from "@rollcall/acp-client";
import { execa } from "execa";

/** Git sets these for a hook or an alias. Left in place, they would point every command at the user's repository. */
export const withoutGitVariables: Readonly<Record<string, undefined>> = Object.fromEntries(
  [
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_PREFIX",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_QUARANTINE_PATH",
    "GIT_NAMESPACE",
    "GIT_DIFF_OPTS",
  ].map((name) => [name, undefined]),
);

const settings = [
  // These two would run the repository's own programs.
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  // A split index writes its shared part into the user's git folder.
  "core.splitIndex=false",
  // These two would refuse or overlook a file.
  "core.safecrlf=false",
  "core.ignoreStat=false",
  // Our objects and indexes are temporary, so speed matters more than size or durability.
  "core.looseCompression=0",
  "core.fsync=none",
].flatMap((setting) => ["-c", setting]);

export interface GitContext {
  cwd: string;
  env?: Readonly<Record<string, string>>;
  signal?: AbortSignal;
}

/**
 * A file's name as git has it: one character for each byte. A name need not be UTF-8, and in this form it goes back
 * to git unchanged.
 */
export type RawPath = string;

export const toRawPath = (path: string): RawPath => Buffer.from(path).toString("latin1");
export const fromRawPath = (path: RawPath): string => Buffer.from(path, "latin1").toString();
export const onDisk = (root: string, path: RawPath): Buffer =>
  Buffer.from(`${toRawPath(root)}/${path}`, "latin1");

/** Runs git, and resolves with its output, one character for each byte. `lines` go to stdin, as `-z` wants them. */
export async function git(
  context: GitContext,
  args: readonly string[],
  { lines = [], appendTo }: { lines?: readonly string[]; appendTo?: string } = {},
): Promise<string> {
  const result = await execa("git", [...settings, ...args], {
    cwd: context.cwd,
    env: { ...withoutGitVariables, GIT_OPTIONAL_LOCKS: "0", LC_ALL: "C", ...context.env },
    input: Buffer.from(lines.map((line) => `${line}\0`).join(""), "latin1"),
    stdout: appendTo === undefined ? "pipe" : { file: appendTo, append: true },
    buffer: { stdout: appendTo === undefined },
    encoding: "buffer",
    stripFinalNewline: false,
    cancelSignal: context.signal,
    // In its own group it is spared a terminal's Ctrl-C, after which the changes are still wanted.
    detached: process.platform !== "win32",
    reject: false,
  });
  context.signal?.throwIfAborted();
  if (!result.failed) return Buffer.from(result.stdout ?? []).toString("latin1");
  if (result.code === "ENOENT" && existsSync(context.cwd)) {
    throw new RollcallError("not-installed", "Git is not installed, and changes are found with it.");
  }
  const reason = Buffer.from(result.stderr).toString().trim() || result.shortMessage;
  throw new RollcallError("git-failed", `git ${args[0]} failed in ${context.cwd}: ${reason}`);
}

/** The entries of output that was asked for with `-z`. */
export function splitEntries(output: string): string[] {
  return output.split("\0").slice(0, -1);
}
