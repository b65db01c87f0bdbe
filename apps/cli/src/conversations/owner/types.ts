import type { EngineProfile } from "@rollcall/engine-profiles";
import type { SessionFlags } from "../../launch/flags.js";
import type { Invocation } from "../../program/types.js";

/** Set when the conversation runs in an owner process, and not in the command's own. */
export interface OwnerPlan {
  /** What to start an owner from, if there is none. Absent when the command only joins a running one. */
  start?: Invocation<SessionFlags>;
  /** Stands for an engine that only the owner knows, since it was a command after `--`. */
  ownersEngine?: EngineProfile;
}

/** `start` is for a command that gives no prompt, and `owner` for the owner process itself. */
export type Purpose = "run" | "chat" | "start" | "owner";
