// A sandbox has three processes: the caller, a supervisor that runs the sandbox runtime, and a small program
// inside that starts the agent and its commands. These are the messages between the first two.

/** A path that stays read-only. */
export interface ProtectedPath {
  path: string;
  /** If it is missing, a file with this text takes its place. Without this, an empty folder does. */
  emptyText?: string;
  /** If it is missing, a socket takes its place, which is hidden so that reading it is "permission denied". */
  notAFolder?: boolean;
  /** It gets its placeholder wherever its folder exists, and only there. */
  expected?: boolean;
}

/** All paths are absolute. */
export interface Plan {
  workspace: string;
  writable: string[];
  protected: ProtectedPath[];
  hidden: string[];
  /** Read although they are inside a hidden folder. */
  visible: string[];
  hosts: string[];
}

export type ToSupervisor =
  | { type: "start"; plan: Plan; command: string[] }
  | { type: "mounted" }
  | { type: "allow"; hosts: string[] }
  | { type: "stop" };

export type FromSupervisor =
  | { type: "started"; pid: number | undefined; placeholders: ProtectedPath[] }
  | { type: "allowed" }
  | { type: "blocked"; host: string; port: number }
  | { type: "failed"; message: string };
