import { onAbort, RollcallError } from "@rollcall/helpers";
import { createLauncher } from "./launcher.js";
import type { LaunchOptions } from "./types.js";

/** Runs a login command at this process's terminal, through `spawn`. Rejects unless it exits with 0. */
export async function logInAtTerminal(options: LaunchOptions & { signal?: AbortSignal }): Promise<void> {
  const { command, args = [], label = command, signal } = options;
  const child = await createLauncher(options).spawnAgent({ command, args, interactive: true });
  // A custom `spawn` may give the login pipes in place of the terminal.
  if (child.stdin.writable) process.stdin.pipe(child.stdin).on("error", () => {});
  child.stdout.pipe(process.stdout);
  child.stderr?.pipe(process.stderr);

  const stop = () => child.terminate({ graceMs: 2000 });
  const stopListening = onAbort(signal, () => void stop());
  const exit = await child.exited;
  stopListening();
  process.stdin.unpipe(child.stdin);
  await stop();
  if (exit.code !== 0)
    throw new RollcallError("auth-required", `The login to ${label} failed`, { engine: label, exit });
}
