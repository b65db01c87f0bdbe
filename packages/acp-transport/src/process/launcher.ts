import { resolve } from "node:path";
import { mergeEnv } from "@rollcall/executable-resolver";
import { Masker, messageOf, onAbort, RollcallError, secretsOfSettings } from "@rollcall/helpers";
import { childEnvironment, terminalEnvironment } from "./environment.js";
import { spawnLocal } from "./spawn-local.js";
import type { ChildHandle, ChildPeer, LaunchOptions, SpawnRequest } from "./types.js";

interface Launcher extends Pick<ChildPeer, "withheld" | "spawnTerminal"> {
  masker: Masker;
  spawnAgent: (request: Pick<SpawnRequest, "command" | "args" | "interactive">) => Promise<ChildHandle>;
}

/** Some programs trust `PWD` over their real folder, and ours names the folder that this process is in. */
function withOwnFolder(request: SpawnRequest): SpawnRequest {
  const { cwd, env } = request;
  if (env.PWD === undefined || env.PWD !== process.env.PWD) return request;
  return { ...request, env: { ...env, PWD: resolve(cwd) } };
}

/** Starts an agent and its commands through `spawn`, each with its own scrubbed environment. */
export function createLauncher(options: Omit<LaunchOptions, "command">): Launcher {
  const { cwd = process.cwd(), install, label, spawn = spawnLocal } = options;
  const { env, withheld, secrets: found } = childEnvironment(options);
  const secrets = [...found, ...(options.secrets ?? [])];
  const masker = new Masker([...secrets, ...secretsOfSettings({ args: options.args })]);

  async function start(request: SpawnRequest): Promise<ChildHandle> {
    try {
      return await spawn(withOwnFolder(request));
    } catch (cause) {
      const { code, message, ...details } =
        cause instanceof RollcallError
          ? { ...cause.toJSON(), cause: cause.cause }
          : { code: "spawn-failed", message: `Cannot start ${request.command}: ${messageOf(cause)}`, cause };
      throw new RollcallError(code, masker.mask(message), { ...details, engine: label });
    }
  }

  return {
    withheld,
    masker,
    spawnAgent: (request) => start({ ...request, cwd, env, install, purpose: "agent" }),
    spawnTerminal(request) {
      const inherited = terminalEnvironment(env, { env: options.env, secrets });
      return start({ ...request, env: mergeEnv(inherited, request.env ?? {}), purpose: "terminal" });
    },
  };
}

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
