import { spawnSync } from "node:child_process";
import type { Readable } from "node:stream";
import { finished } from "node:stream/promises";
import { RollcallError, type Spawn } from "@rollcall/acp-client";
import { childEnvironment, createMask, spawnLocal } from "@rollcall/acp-transport";
import type { EngineOptions } from "@rollcall/engine-profiles";
import { onAbort, waitAtMost } from "@rollcall/helpers";
import type { CheckRun } from "../types.js";
import { CheckOutput } from "./check-output.js";

export interface CheckOptions extends Pick<EngineOptions, "env" | "passEnv" | "secrets"> {
  cwd: string;
  spawn?: Spawn;
  timeoutMs?: number;
  maxOutputMebibytes?: number;
  signal?: AbortSignal;
}

const defaultTimeoutMs = 10 * 60_000;

/** Runs a shell line to its end. It runs the agent's code, so like the agent it inherits no credentials. */
export async function runCheck(line: string, options: CheckOptions): Promise<CheckRun> {
  const {
    cwd,
    spawn = spawnLocal,
    timeoutMs = defaultTimeoutMs,
    maxOutputMebibytes = 1024,
    signal,
  } = options;
  const { env, secrets } = childEnvironment(options);
  const child = await spawn({ command: line, args: [], shell: true, cwd, env, purpose: "terminal" });
  child.stdin.end();

  let endedBecause: string | undefined;
  function end(reason: string): void {
    if (endedBecause === undefined) void child.terminate({ graceMs: 1000 });
    endedBecause ??= reason;
  }
  const stopListening = onAbort(signal, () => end("it was cancelled"));
  const timer = timeoutMs > 0 && setTimeout(end, timeoutMs, `it did not finish within ${timeoutMs / 1000} s`);

  const output = new CheckOutput();
  const streams = [child.stdout, child.stderr].filter((stream): stream is Readable => stream !== undefined);
  for (const stream of streams) {
    stream.on("data", (chunk: Buffer) => {
      output.add(chunk);
      if (output.size > maxOutputMebibytes * 2 ** 20) end(`it printed more than ${maxOutputMebibytes} MiB`);
    });
  }

  const exit = await child.exited;
  if (timer) clearTimeout(timer);
  stopListening();
  // What it left running would hold its output open.
  await child.terminate({ graceMs: 0 });
  await waitAtMost(1000, Promise.allSettled(streams.map((stream) => finished(stream))));
  for (const stream of streams) stream.destroy();

  const text = output.show(createMask([...secrets, ...(options.secrets ?? [])]));
  if (exit.code !== null && endedBecause === undefined) {
    return { passed: exit.code === 0, output: text, exitCode: exit.code };
  }
  const reason = endedBecause ?? `it got the signal ${exit.signal}`;
  return { passed: false, output: `${text}\n[The check was ended, because ${reason}.]`.trimStart() };
}

/** Refuses a line that cannot start, before any turn is spent on it. */
export async function ensureCheckExists(line: string, name: string, options: CheckOptions): Promise<void> {
  if (line.trim() === "") throw new RollcallError("invalid-option", `${name} is empty.`);
  if (process.platform === "win32") return;
  const { readinessScript } = await import("./readiness.js");
  const script = await readinessScript(line);
  const { exitCode, output } = await (options.spawn ? runCheck : runInShell)(script, options);
  if (exitCode === 0 || exitCode === undefined) return;
  throw new RollcallError("invalid-option", `${name} cannot run: ${output.split("\n")[0]}.`);
}

/** For a script that ends at once and leaves no process behind, and so needs none of a check's guards. */
function runInShell(script: string, options: CheckOptions): Omit<CheckRun, "passed"> {
  const { env } = childEnvironment(options);
  const { status, stdout, stderr } = spawnSync(script, {
    shell: true,
    cwd: options.cwd,
    env,
    encoding: "utf8",
  });
  return { exitCode: status ?? undefined, output: `${stdout}${stderr}` };
}
