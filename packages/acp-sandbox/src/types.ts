/** What a user can change. A relative path starts at the workspace, and `~` is the home folder. */
export interface SandboxSettings {
  /** Further folders to write in. A protected path that is named here becomes writable. */
  allowWrite?: readonly string[];
  /** The workspace cannot be written. */
  readOnly?: boolean;
  /** Paths to read although they are hidden by default. */
  allowRead?: readonly string[];
  /** Further hosts to reach: `example.com`, `*.example.com` or `127.0.0.1:3000`. */
  allowHosts?: readonly string[];
  /** Programs can make Unix sockets. Those that the machine has at the start are hidden. */
  allowSockets?: boolean;
}

/** A folder in which the agent keeps its own data. It is created if it is missing. */
export interface DataFolder {
  path: string;
  /** Its hooks and settings, which are protected. A folder's name ends in `/`, and a missing folder is created. */
  protect?: readonly string[];
  /** The text of each of those files that the agent cannot start without. A missing one is created, and stays. */
  defaults?: Readonly<Record<string, string>>;
}

export interface ConfineOptions extends SandboxSettings {
  /** The workspace. Default: the current folder. */
  cwd?: string;
  /** The agent's variables, which say where its home and its credential stores are. Default: ours. */
  env?: Readonly<Record<string, string | undefined>>;
  dataFolders?: readonly DataFolder[];
  /** Further paths of the workspace that stay read-only. */
  protectedPaths?: readonly string[];
  /** Files that it fails without, if their folder exists and is read-only, and the text to create each with. */
  expectedFiles?: Readonly<Record<string, string>>;
  /** Further paths that cannot be read. */
  hiddenPaths?: readonly string[];
  /** Paths that the agent needs to read, should they be inside a hidden folder. */
  neededPaths?: readonly string[];
  /** The command and its arguments. What they name in `/tmp` can be read, although that folder is private. */
  commandLine?: readonly string[];
  /** Hidden folders in which a write fails. In other hidden folders it succeeds, and is discarded. */
  stateFolders?: readonly string[];
  /** Where a protected path that appears is moved. Default: `~/.local/share/rollcall/quarantine`. */
  quarantineDir?: string;
  /** Scripts to put first on PATH, by name. */
  programs?: Readonly<Record<string, string>>;
  /** Servers to reach, such as the model's. */
  urls?: readonly string[];
  /** Hosts that are blocked without a notice, such as the agent's telemetry. */
  quietHosts?: readonly string[];
  /** Where programs keep their caches from one sandbox to the next. Default: the private temporary folder. */
  cacheDir?: string;
  /** Variables to set to the private temporary folder, besides `TMPDIR`. */
  tempVariables?: readonly string[];
  /** Variables to set to the cache, besides `XDG_CACHE_HOME`. */
  cacheVariables?: readonly string[];
}
