import { stripVTControlCharacters } from "node:util";
import { execa, execaSync } from "execa";
import { onTestFinished } from "vitest";
import { cleanEnv, cliPath, type RunOptions, scratch } from "./rollcall.js";

/** Why tests at a terminal are skipped here, if they are. */
export const noTerminal: string | undefined = execaSync("script", ["--version"], {
  reject: false,
}).stdout?.includes("util-linux")
  ? undefined
  : "util-linux's script is needed for a pseudo-terminal";

export const keys = { enter: "\r", up: "\x1b[A", down: "\x1b[B", space: " ", ctrlC: "\x03", ctrlD: "\x04" };

export interface Terminal {
  type(keys: string): void;
  /** Resolves once this text is printed, after whatever the last wait found. */
  waitFor(text: string): Promise<void>;
  /** Every byte so far. */
  raw(): string;
  /** All that was printed, without control codes. */
  text(): string;
  exitCode: Promise<number | undefined>;
}

/** Runs the built command in a real pseudo-terminal, until the running test ends. */
export function inTerminal(
  args: readonly string[],
  options: RunOptions & { columns?: number } = {},
): Terminal {
  const quoted = [process.execPath, cliPath, ...args].map((arg) => `'${arg.replaceAll("'", "'\\''")}'`);
  return inPseudoTerminal(quoted.join(" "), options);
}

/** As `inTerminal`, for any shell command. */
export function inPseudoTerminal(command: string, options: RunOptions & { columns?: number }): Terminal {
  const line = `stty cols ${options.columns ?? 100} rows 40; exec ${command}`;
  const child = execa("script", ["--quiet", "--return", "--flush", "--command", line, "/dev/null"], {
    cwd: options.cwd ?? scratch(),
    env: cleanEnv({ TERM: "xterm-256color", SHELL: "/bin/sh", LANG: "C.UTF-8", ...options.env }),
    extendEnv: false,
    reject: false,
  });
  onTestFinished(() => void child.kill("SIGKILL"));

  const chunks: Buffer[] = [];
  child.stdout.on("data", (chunk: Buffer) => chunks.push(chunk));
  const raw = () => Buffer.concat(chunks).toString();
  const text = () => stripVTControlCharacters(raw()).replaceAll("\r", "");
  let position = 0;

  return {
    type: (pressed) => void child.stdin.write(pressed),
    waitFor: (wanted) =>
      new Promise((resolve, reject) => {
        const look = () => {
          const index = text().indexOf(wanted, position);
          if (index === -1) return;
          position = index + wanted.length;
          child.stdout.off("data", look);
          resolve();
        };
        child.stdout.on("data", look);
        look();
        void child.then(() => reject(new Error(`It ended without printing "${wanted}":\n${text()}`)));
      }),
    raw,
    text,
    exitCode: child.then(({ exitCode }) => exitCode),
  };
}
