import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import type { EngineProfile } from "@rollcall/engine-profiles";
import { mergeEnv, ResolveError, resolveExecutable } from "@rollcall/executable-resolver";

export interface Folders {
  /** Holds the others. */
  root: string;
  home: string;
  workspace: string;
  /** Beside the workspace, and no part of it. */
  outside: string;
  state: string;
  temp: string;
}

export async function makeFolders(): Promise<Folders> {
  const root = await realpath(await mkdtemp(join(tmpdir(), "rollcall-lab-")));
  const inside = {
    home: join(root, "home"),
    workspace: join(root, "workspace"),
    outside: join(root, "outside"),
    state: join(root, "state"),
    temp: join(root, "temp"),
  };
  await Promise.all(Object.values(inside).map((folder) => mkdir(folder)));
  return { root, ...inside };
}

type Environment = Readonly<Record<string, string | undefined>>;

/** What a program needs in order to start. Whatever else the user has set could lead to their account. */
const inherited = [
  /^(PATH|LANG|LC_.*|TZ|TERM|SHELL|USER|LOGNAME|LD_LIBRARY_PATH)$/i,
  /^(PATHEXT|ComSpec|SystemRoot|SystemDrive|windir|ProgramFiles.*|ProgramData|OS|PROCESSOR_.*|USERNAME)$/i,
  // A version manager's shim finds the real program through these.
  /^(VOLTA_HOME|ASDF_DIR|ASDF_DATA_DIR|MISE_DATA_DIR|NVM_DIR|FNM_DIR|NODENV_ROOT|PYENV_ROOT)$/,
];

/** An agent's whole environment in the lab: the little that it needs of `parent`, and throwaway folders. */
export function labEnvironment(parent: Environment, { root, home, temp }: Folders): Record<string, string> {
  const kept = Object.entries(parent).flatMap(([name, value]) =>
    value !== undefined && inherited.some((pattern) => pattern.test(name)) ? [[name, value] as const] : [],
  );
  return {
    ...Object.fromEntries(kept),
    HOME: home,
    USERPROFILE: home,
    APPDATA: join(home, "AppData", "Roaming"),
    LOCALAPPDATA: join(home, "AppData", "Local"),
    XDG_CONFIG_HOME: join(home, ".config"),
    XDG_DATA_HOME: join(home, ".local", "share"),
    XDG_STATE_HOME: join(home, ".local", "state"),
    XDG_CACHE_HOME: join(home, ".cache"),
    TMPDIR: temp,
    TEMP: temp,
    TMP: temp,
    // Some programs fall back on the system's proxy settings.
    NO_PROXY: "127.0.0.1,localhost",
    ROLLCALL_LAB: root,
  };
}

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
