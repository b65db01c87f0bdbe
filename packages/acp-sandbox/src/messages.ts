// A sandbox has three processes: the caller, a supervisor that runs the sandbox runtime, and a small program
// inside that starts the agent and its commands. These are the messages between the first two.

/** All paths are absolute, and lead through no link. */
export interface Plan {
  workspace: string;
  /** What `--allow-write .git` stands for. */
  gitFolders: string[];
  writable: string[];
  hidden: string[];
  /** Read although they are inside a hidden folder. */
  visible: string[];
  /** Hidden folders that are scratch space, such as `/tmp`. */
  scratch: string[];
  /** Home folders that show only these entries, on Linux. */
  homes: { path: string; entries: string[] }[];
  /** Further arguments for bubblewrap, which follow the runtime's own mounts. */
  mounts: string[];
  protection: Protection;
  hosts: string[];
  allowSockets: boolean;
}

/** What the agent may not change in the folders that it can write. */
export interface Protection {
  /** Protected whether or not they exist. */
  listed: string[];
  /** The folders in which a name is protected at any depth. */
  searched: string[];
  /** The source of a pattern for those names. See `protectedNamePattern`. */
  names: string;
  /** Left out of the search, with all that they hold. */
  skipped: string[];
  /** The folders of git and of the engine, which must not be left without their settings. */
  toolFolders: string[];
  /** Hidden paths that must not come into view. */
  secrets: string[];
  /** Where the protected paths that appear are moved. */
  quarantine: string;
}

/** What a search saw in one folder. */
export interface Listing {
  /** The folder's inode and time of change, if those prove that the listing still holds. */
  stamp: { ino: number; ctimeMs: number } | undefined;
  folders: string[];
  found: string[];
}

/** The caller looks for the protected paths that exist, while the supervisor loads. */
export interface FirstSearch {
  time: number;
  found: string[];
  listings: [folder: string, Listing][];
}

/** The protected paths that were there at the start, and the device and inode of each. */
export type Identities = Record<string, string>;

export type ToSupervisor =
  /** `path` is the PATH on which it finds its programs. */
  | { type: "start"; plan: Plan; search: FirstSearch; path: string; command: string[] }
  /** Finishes the work of a supervisor that was killed. */
  | { type: "recover"; plan: Plan; path: string; original: Identities; firstPid: number | undefined }
  | { type: "allow"; hosts: string[] }
  | { type: "verify" }
  | { type: "sweep" }
  | { type: "stop" };

export type FromSupervisor =
  | { type: "started"; pid: number | undefined; original: Identities; firstPid: number | undefined }
  /** The answer to `allow`, `verify` or `sweep`, in the order of those. */
  | { type: "done" }
  | { type: "blocked"; host: string; port: number }
  /** `kept` is the folder of all that this sandbox has moved, and `earlier` is a copy of what the path replaced. */
  | { type: "moved"; path: string; to: string; kept: string; earlier?: string }
  | { type: "lapsed"; message: string; hint: string }
  | { type: "failed"; message: string };
