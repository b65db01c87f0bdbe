import { execa, type Options } from "execa";
import { root } from "./packages.js";

type RunOptions = Pick<Options, "cwd" | "env" | "extendEnv">;

/** Long enough for a whole install and build on a busy machine. */
const timeout = 1_200_000;

/** Resolves with stdout. A failure's message has the command and all its output. */
export async function run(file: string, args: readonly string[], options: RunOptions): Promise<string> {
  return (await execa(file, args, { stdin: "ignore", timeout, ...options })).stdout;
}

/** Runs one of the workspace's own dev tools. */
export async function runTool(name: string, args: readonly string[], cwd: string): Promise<string> {
  return (await execa(name, args, { cwd, preferLocal: true, localDir: root, stdin: "ignore", timeout }))
    .stdout;
}
