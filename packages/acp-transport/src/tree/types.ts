/** A child and its descendants. */
export interface ProcessTree {
  /** Resolves once nothing of the tree is left. */
  readonly gone: Promise<void>;
  /** The root's process group, on POSIX. `ended` resolves once that number may be someone else's. */
  readonly group?: { id: number; ended: Promise<void> };
  terminate(graceMs: number): Promise<void>;
  /** For when the host is exiting, and cannot wait. */
  killSync(): void;
}

export interface ProcessEntry {
  pid: number;
  parent: number;
  /** Its session, or its process group where `ps` shows no sessions. The number is the pid of its founder. */
  session: number;
  /** With the pid, this names a process for good. */
  started: number;
  hasMarker(marker: string): boolean;
}
