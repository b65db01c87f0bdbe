import type { Readable, Writable } from "node:stream";
import type { ExitStatus } from "@rollcall/helpers";
import type { FramingOptions, Peer } from "../rpc/types.js";

/** Where else to look for a command that is not on PATH. */
export interface InstallLocations {
  dirs?: readonly string[];
  npmPackage?: string;
  /** The hint of a `not-installed` error. */
  hint?: string;
}

/** The command is as it was asked for: finding it is the seam's job, since it may run elsewhere. */
export interface SpawnRequest {
  command: string;
  args: readonly string[];
  cwd: string;
  /** The child's whole environment, already scrubbed. */
  env: Readonly<Record<string, string>>;
  purpose: "agent" | "terminal";
  /** `command` is a whole line for the platform's shell, unless it names an executable. */
  shell?: boolean;
  /** A person uses it, to log in. `spawnLocal` gives it this process's terminal, and a handle with ended streams. */
  interactive?: boolean;
  install?: InstallLocations;
}

export interface ChildHandle {
  pid?: number;
  stdin: Writable;
  stdout: Readable;
  stderr?: Readable;
  /** Resolves when the process exits, even if a descendant holds its pipes. Never rejects. */
  exited: Promise<ExitStatus>;
  /** Awaited before stdin is ended: the last moment at which every descendant can be traced to its parent. */
  noteDescendants?(): unknown;
  /** Ends it and its descendants: TERM, then KILL after `graceMs`. Resolves once they are gone. */
  terminate(options: { graceMs: number }): Promise<void>;
}

/** The one way in which a process is started. Replace it to use a sandbox or a container. */
export type Spawn = (request: SpawnRequest) => ChildHandle | Promise<ChildHandle>;

export interface LaunchOptions extends FramingOptions {
  command: string;
  args?: readonly string[];
  cwd?: string;
  /** Set over the inherited environment. `undefined` unsets. */
  env?: Readonly<Record<string, string | undefined>>;
  /** Variables that are inherited although they look like credentials (`NAME` or `PREFIX_*`), or `all`. */
  passEnv?: readonly string[] | "all";
  /** Further values to mask in errors and in what the tap sees. */
  secrets?: readonly string[];
  install?: InstallLocations;
  spawn?: Spawn;
}

/** A peer that we can end. When it is a child process that exits, all that is pending fails with its status and stderr. */
export interface ChildPeer extends Peer {
  readonly pid: number | undefined;
  /** Names of the inherited variables that it did not get. */
  readonly withheld: readonly string[];
  /** The newest stderr, and the newest stdout that was no frame (an unfinished line too). Both are masked. */
  tails(): { stderr: string; stdout: string };
  /** Hides this child's credentials in a text. */
  mask(text: string): string;
  /** Has these hidden too from now on, by `mask`, in errors and from the tap. */
  addSecrets(secrets: Iterable<string>): void;
  /** Starts a command through the same seam and environment. The caller ends it. */
  spawnTerminal(
    request: Pick<SpawnRequest, "command" | "args" | "cwd" | "shell"> & { env?: Record<string, string> },
  ): Promise<ChildHandle>;
  /** Ends stdin, then TERM, then KILL, each as long as some of the tree is left. Frames are read until it exits. */
  shutdown(options?: { graceMs?: number }): Promise<void>;
  /** Ends the tree at once, also in the middle of a shutdown. */
  kill(): Promise<void>;
}
