import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { devNull, homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, parse, resolve } from "node:path";
import { engines } from "@rollcall/engine-profiles";
import { type ResolvedExecutable, resolveExecutable } from "@rollcall/executable-resolver";
import { abortError, RollcallError } from "@rollcall/helpers";
import { pathInside, realPath } from "./paths.js";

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

/** Without these, even a command that only reads could run a program that the repository names. */
const safeSettings = ["-c", `core.hooksPath=${devNull}`, "-c", "core.fsmonitor=false"];

export type Variables = Readonly<Record<string, string | undefined>>;

/** Which git runs, and where. */
export interface GitContext {
  program: Pick<ResolvedExecutable, "command" | "args">;
  env: Variables;
  cwd: string;
  signal?: AbortSignal;
}

export interface GitOptions {
  /** For stdin, each followed by a NUL, as `-z` wants them. */
  lines?: readonly string[];
  input?: Buffer;
  /** A file descriptor that takes the output. */
  output?: number;
  /** Says which exit codes are answers, and not failures. */
  accepts?: (exitCode: number) => boolean;
}

/** Finds a git that no agent at work in `cwd`, or in the `writable` folders, can have written. */
export function findGit(cwd: string, writable: readonly string[] = []): GitContext {
  const others = [...writable, ...engineFolders()].map((path) =>
    resolve(cwd, path.replace(/^~(?=\/|$)/, homedir)),
  );
  const unsafe = [...workTreesAround(realPath(cwd)), ...others.filter(existsSync).map(realPath)];
  const isSafe = (path: string) =>
    isAbsolute(path) &&
    !/[\\/]node_modules[\\/]/.test(path) &&
    [path, realPath(path)].every((form) => unsafe.every((folder) => pathInside(folder, form) === undefined));
  const env: Record<string, string | undefined> = { ...process.env, ...withoutGitVariables };
  for (const [name, value] of Object.entries(env)) {
    if (!/^(PATH|GIT_EXEC_PATH|LD_PRELOAD|(LD|DYLD)_\w*PATH)$/i.test(name) || value === undefined) continue;
    const folders = value.split(delimiter).filter((path) => isSafe(path) && isSafe(join(path, "git")));
    env[name] = folders.join(delimiter) || undefined;
  }
  let cause: unknown;
  try {
    const { path, command, args } = resolveExecutable({ command: "git", env, cwd: parse(cwd).root });
    // A partial clone would fetch what it lacks, with programs that its settings name.
    const fixed = { GIT_OPTIONAL_LOCKS: "0", GIT_ALLOW_PROTOCOL: "none", LC_ALL: "C" };
    if (isSafe(path)) return { program: { command, args }, env: { ...env, ...fixed }, cwd };
  } catch (error) {
    cause = error;
  }
  throw new RollcallError("not-installed", "Git is not installed, and changes are found with it.", {
    hint: "A git inside the workspace does not count, because an agent could change it.",
    cause,
  });
}

/** Where a sandboxed engine keeps its data. Some engines put a folder in there on PATH. */
function engineFolders(): string[] {
  const paths = engines.flatMap(({ sandbox }) => sandbox?.folders ?? []).flatMap((folder) => folder.paths);
  return paths.flatMap((path) => {
    const name = /^\$(\w+)/.exec(path)?.[1];
    if (name === undefined) return path;
    return process.env[name] ? process.env[name] + path.slice(name.length + 1) : [];
  });
}

/** A home folder that is a repository is left out, since many people's git is installed there. */
function workTreesAround(folder: string): string[] {
  const home = realPath(homedir());
  const found: string[] = [];
  for (let path = folder; dirname(path) !== path; path = dirname(path)) {
    if (path !== home && (path === folder || existsSync(join(path, ".git")))) found.push(path);
  }
  return found;
}

/** Only a copy can be aborted. The changes are still wanted after a task is. */
export function stopIfAborted(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw abortError(signal, "The copy");
}

export function gitBytes(
  { program, env, cwd, signal }: GitContext,
  args: readonly string[],
  { lines = [], input, output, accepts = (exitCode) => exitCode === 0 }: GitOptions = {},
): Promise<Buffer> {
  return new Promise((succeed, fail) => {
    stopIfAborted(signal);
    const child = spawn(program.command, [...program.args, ...safeSettings, ...args], {
      cwd,
      env,
      signal,
      stdio: ["pipe", output ?? "pipe", "pipe"],
      // In its own group it is spared a terminal's Ctrl-C, after which the changes are still wanted.
      detached: process.platform !== "win32",
      windowsHide: true,
    });
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    const failWith = (reason: string) =>
      fail(
        signal?.aborted
          ? abortError(signal, "The copy")
          : new RollcallError("git-failed", `git ${args[0]} failed in ${cwd}: ${reason}`),
      );
    child.stdout?.on("data", (chunk: Buffer) => stdout.push(chunk));
    child.stderr?.on("data", (chunk: Buffer) => stderr.push(chunk));
    child.stdin?.on("error", () => {});
    child.stdin?.end(input ?? Buffer.from(lines.map((line) => `${line}\0`).join(""), "latin1"));
    child.on("error", (error) => failWith(error.message));
    child.on("close", (exitCode, endedBy) => {
      if (exitCode !== null && accepts(exitCode)) succeed(Buffer.concat(stdout));
      else failWith(Buffer.concat(stderr).toString().trim() || `it ended with ${exitCode ?? endedBy}`);
    });
  });
}

/** Runs git, and resolves with its output, one character for each byte. */
export async function git(
  context: GitContext,
  args: readonly string[],
  options?: GitOptions,
): Promise<string> {
  return (await gitBytes(context, args, options)).toString("latin1");
}

export const withVariables = (context: GitContext, env: Variables): GitContext => ({
  ...context,
  env: { ...context.env, ...env },
});

/** The entries of output that was asked for with `-z`. */
export function splitEntries(output: string): string[] {
  return output.split("\0").slice(0, -1);
}
