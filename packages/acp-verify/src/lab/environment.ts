import { join } from "node:path";
import type { Folders } from "./folders.js";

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
