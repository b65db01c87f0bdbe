import { resolve } from "node:path";
import { mergeEnv } from "@rollcall/executable-resolver";
import { Masker, messageOf, RollcallError, secretsOfSettings } from "@rollcall/helpers";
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
