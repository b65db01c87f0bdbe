import { ResolveError, resolveExecutable } from "@rollcall/executable-resolver";
import { RollcallError } from "../errors.js";
import type { SpawnRequest } from "./types.js";

export interface Command {
  command: string;
  args: readonly string[];
  env: Readonly<Record<string, string>>;
  windowsVerbatimArguments?: boolean;
}

/** Decides what to execute on this machine for a request. */
export function resolveCommand(request: SpawnRequest): Command {
  const { command, args, shell, cwd, env, install } = request;
  try {
    return resolveExecutable({
      command,
      args,
      shell,
      cwd,
      env,
      dirs: install?.dirs,
      npmPackage: install?.npmPackage,
    });
  } catch (cause) {
    if (!(cause instanceof ResolveError)) throw cause;
    const hint = cause.code === "not-installed" ? install?.hint : undefined;
    throw new RollcallError(cause.code, cause.message, { hint, cause });
  }
}
