// The user's pager and editor. The caller must have let go of the keys.
import { spawn } from "node:child_process";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { createTemporaryFolder, messageOf, readUserFile } from "@rollcall/helpers";
import { flushOutput, joinLines, stderr } from "../output/channel.js";
import { width } from "../output/layout.js";
import { usageError, warn } from "../program/errors.js";

const onWindows = process.platform === "win32";

/** How many rows are left on the screen once these lines are wrapped at `columns`. Below zero, the top scrolls off. */
export function rowsLeft(lines: readonly string[], columns: number = stderr.columns): number {
  const rows = lines.reduce((sum, line) => sum + Math.max(Math.ceil(width(line) / columns), 1), 0);
  return (process.stderr.rows || 24) - rows;
}

/** Shows the lines from their top. Resolves with false if the pager failed, and the caller should print them. */
export async function showInPager(lines: readonly string[]): Promise<boolean> {
  const pager = process.env.PAGER?.trim() || (onWindows ? "more" : "less -R");
  const folder = createTemporaryFolder("rollcall-pager-");
  try {
    const failure = await runProgram(pager, { cwd: folder.path, input: joinLines(lines) });
    if (failure) warn(`The pager ${pager} ${failure}.`, "Set PAGER to another.");
    return !failure;
  } finally {
    await folder.remove();
  }
}

/** Resolves with the text as it was saved, without the blank space at its end. */
export async function editText(text: string): Promise<string> {
  const editor = process.env.VISUAL?.trim() || process.env.EDITOR?.trim() || (onWindows ? "notepad" : "vi");
  const folder = createTemporaryFolder("rollcall-message-");
  const file = join(folder.path, "message.md");
  await writeFile(file, text && `${text}\n`, { mode: 0o600 });
  const path = onWindows ? '"%ROLLCALL_MESSAGE%"' : '"$ROLLCALL_MESSAGE"';
  const env = { ROLLCALL_MESSAGE: file };
  const failure = await runProgram(`${editor} ${path}`, { cwd: folder.path, env });
  // After a failure the file may be the only copy of what was written, so it stays until we exit.
  const hint = `What you saved is in ${file} until this chat ends.`;
  if (failure) throw usageError(`The editor ${editor} ${failure}, so the message is as it was`, hint);
  const saved = await readUserFile(file, "usage").catch((error: unknown) => {
    throw usageError(messageOf(error), hint);
  });
  await folder.remove();
  return (saved ?? "").replace(/\r\n?/g, "\n").trimEnd();
}

interface ProgramOptions {
  /** Never the workspace: an editor reads settings from its folder, and the agent can write there. */
  cwd: string;
  input?: string;
  env?: Record<string, string>;
}

/** Runs a shell line on the terminal. Resolves with how it failed, if it did. */
async function runProgram(line: string, options: ProgramOptions): Promise<string | undefined> {
  const { cwd, input, env } = options;
  await flushOutput();
  // The terminal sends Ctrl-C to us too, but it is meant for the program.
  const listeners = process.rawListeners("SIGINT") as NodeJS.SignalsListener[];
  const ignore = () => {};
  process.on("SIGINT", ignore);
  for (const listener of listeners) process.off("SIGINT", listener);
  try {
    // The shell must outlive a Ctrl-C as well, or we would take the keys back while the program still runs.
    const child = spawn(onWindows ? line : `trap : INT; ${line}`, {
      shell: true,
      cwd,
      env: { LESS: "R", ...process.env, ...env },
      stdio: [input === undefined ? 0 : "pipe", 2, 2],
    });
    // A reader may leave before the end.
    child.stdin?.on("error", () => {}).end(input);
    return await new Promise((resolve) => {
      child.on("error", (error) => resolve(`did not start (${error.message})`));
      child.on("exit", (code, name) => {
        if (code === 0 || (input !== undefined && code === 130)) resolve(undefined);
        else resolve(code === 127 ? "was not found" : `ended with ${name ?? `code ${code}`}`);
      });
    });
  } finally {
    for (const listener of listeners) process.on("SIGINT", listener);
    process.off("SIGINT", ignore);
  }
}
