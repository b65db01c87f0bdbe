import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { type AgentCommand, type AgentScript, scriptedAgent } from "@rollcall/acp-testkit";
import { execa, type Options, type ResultPromise } from "execa";
import { afterAll } from "vitest";

export const cliPath = fileURLToPath(new URL("../dist/rollcall.js", import.meta.url));

const root = realpathSync(mkdtempSync(join(tmpdir(), "rollcall-cli-")));
afterAll(() => rmSync(root, { recursive: true, force: true }));

/** A new folder with these files in it. It lasts as long as the test file runs. */
export function scratch(files: Record<string, string | Uint8Array> = {}): string {
  const folder = mkdtempSync(join(root, "scratch-"));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content, { mode: 0o755 });
  }
  return folder;
}

/** An environment with no config, no state and no agent but the demo. */
export function cleanEnv(overrides: Options["env"] = {}): Record<string, string> {
  const home = scratch();
  const PATH = process.platform === "win32" ? `${process.env.SystemRoot}\\System32` : "/usr/bin:/bin";
  const { SystemRoot } = process.env;
  const env = { PATH, SystemRoot, HOME: home, USERPROFILE: home, ROLLCALL_HOME: home, ...overrides };
  return Object.fromEntries(Object.entries(env).filter((entry) => entry[1] !== undefined)) as Record<
    string,
    string
  >;
}

export type RunOptions = Pick<Options, "cwd" | "env" | "input">;
export type Running = ResultPromise<{ reject: false; stripFinalNewline: false }>;

/** Runs the built command in an empty folder. A failure resolves too, with its `exitCode`. */
export function rollcall(args: readonly string[], options: RunOptions = {}): Running {
  return execa(process.execPath, [cliPath, ...args], {
    cwd: options.cwd ?? scratch(),
    input: options.input ?? "",
    env: cleanEnv(options.env),
    extendEnv: false,
    reject: false,
    stripFinalNewline: false,
    timeout: 55_000,
    killSignal: "SIGKILL",
  }) as Running;
}

/** The end of a command line that names this agent. */
export function argvOf({ command, args }: AgentCommand): string[] {
  return ["--", command, ...args];
}

export type JsonLine = Record<string, unknown>;

export function jsonLines(stdout: string): JsonLine[] {
  return stdout
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

/** One turn on a scripted agent, run to its end. */
export async function runScript(script: AgentScript, flags: readonly string[] = [], options?: RunOptions) {
  const agent = scriptedAgent(script);
  const { exitCode, stdout, stderr } = await rollcall(["run", "Hello", ...flags, ...argvOf(agent)], options);
  return { exitCode, stdout, stderr, agent };
}

/** Resolves once the command has printed this text on stdout. */
export function printed(running: Running, text: string): Promise<void> {
  let seen = "";
  return new Promise((resolve, reject) => {
    running.stdout.on("data", (chunk: Buffer) => {
      seen += chunk.toString();
      if (seen.includes(text)) resolve();
    });
    void running.then(({ stderr }) => reject(new Error(`It ended without printing "${text}":\n${stderr}`)));
  });
}
