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
  const { command, args, cwd, env, install } = request;
  try {
    return resolveExecutable({
      command,
      args,
      cwd,
      env,
      dirs: install?.dirs,
      npmPackage: install?.npmPackage,
    });
  } catch (cause) {
    if (!(cause instanceof ResolveError)) throw cause;
    if (request.shell && args.length === 0 && cause.code !== "missing-cwd") return throughShell(command, env);
    const hint = cause.code === "not-installed" ? install?.hint : undefined;
    throw new RollcallError(cause.code, cause.message, { hint, cause });
  }
}

function throughShell(line: string, env: Command["env"]): Command {
  if (process.platform !== "win32") return { command: "/bin/sh", args: ["-c", line], env };
  const command = process.env.ComSpec ?? "cmd.exe";
  return { command, args: ["/d", "/s", "/c", `"${line}"`], env, windowsVerbatimArguments: true };
}
