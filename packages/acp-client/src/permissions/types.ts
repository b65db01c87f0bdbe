import type { Remedy } from "../types/events.js";
import type { ProtectedPaths } from "./protected-paths.js";
import type { Match } from "./wildcard.js";

/** Where a call is judged. */
export interface Scope {
  /** The workspace first, then the further directories. */
  roots: readonly string[];
  protectedPaths: ProtectedPaths;
  subagentsAsk?: boolean;
  platform?: string;
}

export interface Verdict {
  decision: "allow" | "deny" | "open";
  reason: string;
  remedy?: Remedy;
  /** The rules that would allow this call and nothing else, if there are any. */
  exactRules?: string[];
}

export interface NamedFile {
  kind: string;
  path: string;
}

/** One thing that a call does. A call is allowed when all of them are. A part that is absent is not known. */
export type Action = {
  /** It needs no allow rule, but a deny rule can still stop it. */
  free?: boolean;
  /** Why it may not be allowed, where that is not plain to see. */
  note?: string;
} & (
  | { type: "file"; kind: string; path?: string }
  | { type: "fetch"; url?: string }
  | { type: "mcp"; server: string; tool: string }
  | {
      type: "command";
      /** The pattern that allows just this command. */
      pattern?: string;
      isAllowedBy(pattern: string | undefined): boolean;
      isDeniedBy(pattern: string): Match;
      /** The files that it plainly reads or changes. Only deny rules look at them. */
      files?(): readonly NamedFile[];
    }
  /** Starting a subagent that can do anything without asking. */
  | { type: "subagent" }
  | { type: "other"; kind: string }
);
