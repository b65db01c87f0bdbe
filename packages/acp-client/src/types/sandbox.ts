import type { RollcallError, Spawn } from "@rollcall/acp-transport";
import type { Notice } from "./events.js";

/** Where the file bridge reads and writes, such as an editor's buffers. A missing file rejects with `ENOENT`. */
export interface FileAccess {
  read(path: string): Promise<string>;
  write(path: string, content: string): Promise<void>;
}

/** A running sandbox. */
export interface Sandbox {
  /** Starts a process inside. The sandbox closes when a process whose purpose is `agent` is terminated. */
  spawn: Spawn;
  /** Reads and writes files from inside. */
  files: FileAccess;
  /** Throws if the path is beyond the sandbox's limits. It is for files that are opened outside, as by an editor. */
  checkAccess(path: string, access: "read" | "write"): void;
  /** Makes a session's MCP servers reachable. Rejects if its folders are outside the sandbox's. */
  prepareSession(session: { folders: readonly string[]; urls: readonly string[] }): Promise<void>;
  /** A path at which the agent can read a file that the user has attached. A hidden file is copied in. */
  share?(path: string): Promise<string>;
  /** Moves away the protected paths that have appeared, without waiting for them to be noticed. */
  sweep?(): Promise<void>;
  /** Resolves once its processes and temporary files are gone. */
  close(): Promise<void>;
}

/** The limits of a sandbox, from which any number of sandboxes can be started. */
export interface Confinement {
  start(options?: {
    /** What is to be run in it. The paths that this names in `/tmp` can be read. */
    commandLine?: readonly string[];
    /** Called for what is blocked, and for each protected path that is moved away. */
    onNotice?: (notice: Notice) => void;
    /** Called if the sandbox had to stop because a protection lapsed. Without this, that is a notice. */
    onFailure?: (error: RollcallError) => void;
  }): Promise<Sandbox>;
}
