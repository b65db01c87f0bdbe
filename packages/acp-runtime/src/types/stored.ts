import type { Cost, PlanEntry, RollcallError, ToolCall, TurnUsage } from "@rollcall/acp-client";
import type { StoredSettings } from "@rollcall/acp-host/setup";
import type { ConversationState, StoredError } from "./events.js";

export type { StoredSettings };

/** One folded piece of a turn. New types can appear in any release. */
export type StoredEntry =
  | { type: "text" | "thought"; text: string; messageId?: string }
  | { type: "tool"; call: ToolCall }
  | { type: "plan"; entries: readonly PlanEntry[]; markdown?: string }
  /** `answers` is absent when the question was declined. */
  | { type: "question"; text: string; answers?: readonly string[] }
  /** The level `steer` marks what the user added while the turn ran. */
  | { type: "notice"; level: string; text: string };

export interface StoredTurn {
  id: string;
  startedAt: string;
  /** The engine that answered, which a fork can change. */
  engine: string;
  prompt: string;
  /** Their names. The contents are not stored. */
  attachments: readonly string[];
  entries: readonly StoredEntry[];
  /** The calls that were denied, if any were. Among the entries, their status is the agent's, usually `failed`. */
  denied?: readonly ToolCall[];
  /** A turn's outcome, `failed` if it rejected, or `unfinished` if it still runs or its process died. */
  outcome: string;
  /** Set when `outcome` is `unfinished`, to tell which. */
  state?: "running" | "interrupted";
  usage?: TurnUsage;
  cost?: Cost;
  error?: Pick<StoredError, "code" | "message" | "retryable" | "reason" | "retryAfterMs">;
}

export interface ConversationSummary {
  name: string;
  engine: string;
  cwd: string;
  host?: string;
  createdAt: string;
  updatedAt: string;
  forkedFrom?: string;
  turnCount: number;
  /** Of all its turns, where the engine reports it or the config has prices. */
  cost?: Cost;
  /** The start of the first prompt. */
  title: string;
  /** Set by `list`. */
  state?: ConversationState;
}

export interface StoredConversation extends ConversationSummary {
  settings: StoredSettings;
  turns: readonly StoredTurn[];
}

/** A log that is damaged, or in a newer format. */
export interface UnreadableConversation {
  name: string;
  error: RollcallError;
}
