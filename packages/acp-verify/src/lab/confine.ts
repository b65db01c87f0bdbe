import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { mergeEnv, ResolveError, resolveExecutable } from "@rollcall/executable-resolver";

/** The profile of the same engine, whose process inherits nothing but `env`. */
export function confine(profile: EngineProfile, env: Readonly<Record<string, string>>): EngineProfile {
  const unset = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  const { command, PATH } = locate(profile, profile.env?.PATH ?? env.PATH);
  return {
    ...profile,
    command,
    args: profile.args?.map(anchor),
    passEnv: [],
    env: { ...unset, ...env, ...profile.env, ...(PATH && { PATH }) },
  };
}

/** Looks for the command from the user's own home and folder, which the agent itself never sees. */
function locate(
  { command, install }: EngineProfile,
  PATH: string | undefined,
): { command: string; PATH?: string } {
  try {
    const found = resolveExecutable({
      command,
      env: mergeEnv(process.env, PATH ? { PATH } : {}),
      dirs: install?.dirs,
      npmPackage: install?.npmPackage,
    });
    return { command: found.path, PATH: found.env.PATH };
  } catch (error) {
    // Starting it then fails in the usual way, with the usual hint.
    if (error instanceof ResolveError) return { command };
    throw error;
  }
}

/** `node agent.js` must still find its script from the lab's workspace. A bare word may be a subcommand. */
function anchor(argument: string): string {
  return /[./\\]/.test(argument) && /\w/.test(argument) && existsSync(argument)
    ? resolve(argument)
    : argument;
}
