import type { Open } from "./open.js";
import type { Answers, QuestionRequest } from "./questions.js";

export type ToolKind = Open<
  "read" | "edit" | "delete" | "move" | "search" | "execute" | "think" | "fetch" | "switch_mode" | "other"
>;

/** `completed`, `failed` and `cancelled` are final. */
export type ToolStatus = Open<"pending" | "in_progress" | "completed" | "failed" | "cancelled">;

/** A change to one file. An agent gives the two texts (whole, or a fragment), a unified `patch`, or neither. */
export interface FileDiff {
  path: string;
  /** Absent for a new file. */
  oldText?: string;
  newText?: string;
  patch?: string;
}

/** An agent that the session's own agent has started for a part of its work. */
export interface Subagent {
  id: string;
  title?: string;
  /** The id of the tool call that started it, where the engine shows one. */
  parentCallId?: string;
}

/** The whole merged state of a tool call. Each event carries a fresh snapshot. */
export interface ToolCall {
  id: string;
  title: string;
  /** The tool's name as the model knows it. */
  name?: string;
  kind: ToolKind;
  status: ToolStatus;
  input?: unknown;
  /** The shell line that it runs. */
  command?: string;
  /** The folder that the command runs in, where that is not the workspace. */
  cwd?: string;
  /** The variables that the agent sets for the command, beside those in its line. */
  env?: Readonly<Record<string, string>>;
  /** Set for a tool of an MCP server. `server` is empty, and `input` absent, where the engine does not tell. */
  mcp?: { server: string; tool: string; input?: unknown };
  /** Absolute paths of the files that it touches. */
  paths: readonly string[];
  diffs: readonly FileDiff[];
  output?: string;
  exitCode?: number;
  /** Set when a subagent made the call. */
  subagent?: Subagent;
}

export interface PlanEntry {
  content: string;
  status: Open<"pending" | "in_progress" | "completed">;
  priority?: string;
}

/** What would allow a call: all of these rules, or else this level. */
export interface Remedy {
  allow?: readonly string[];
  approve?: "reads" | "edits" | "all";
}

export interface SlashCommand {
  /** Without the slash. */
  name: string;
  description?: string;
  /** What to type after the name. */
  hint?: string;
}

/** The tokens of one turn, over all of its model requests. What the agent did not report is absent. */
export interface TurnUsage {
  /** All that the model read, the cached tokens included. */
  inputTokens?: number;
  /** All that the model wrote, its thoughts included. */
  outputTokens?: number;
  /** A part of `outputTokens`. */
  thoughtTokens?: number;
  /** A part of `inputTokens`. */
  cachedReadTokens?: number;
  /** A part of `inputTokens`. */
  cachedWriteTokens?: number;
  /** `inputTokens` plus `outputTokens`. */
  totalTokens?: number;
  /** Some tokens may not have been counted, so the figures are a lower bound. */
  partial?: true;
}

export interface Cost {
  amount: number;
  currency: string;
  /** Worked out from the tokens and your `prices`, and not reported by the agent. */
  estimated?: true;
  /** The amount is a lower bound. */
  partial?: true;
}

/** US dollars for a million tokens. The cached tokens' prices default to `input`. */
export interface Price {
  input: number;
  output: number;
  cachedRead?: number;
  cachedWrite?: number;
}

/** By the model's id at its provider or in the engine. `*` stands for any other model. */
export type Prices = Readonly<Record<string, Price>>;

/** How full the context is, and what the session has cost. What the agent did not report is absent. */
export interface SessionUsage {
  contextUsed?: number;
  contextSize?: number;
  cost?: Cost;
}

export interface Notice {
  level: Open<"info" | "warning" | "error">;
  text: string;
}

export type PermissionDecision = "allow" | "always" | "deny";

type EventBody =
  /** A delta of the answer, of the agent's reasoning, or of a user's message. */
  | { type: "text" | "thought" | "user"; text: string; messageId?: string }
  /** The agent rewrote a message: `text` stands in place of all its earlier deltas. */
  | { type: "revision"; of: "text" | "thought" | "user"; text: string; messageId: string }
  /** An image, a sound or a resource in a message. */
  | { type: "media"; of: "text" | "thought" | "user"; mimeType?: string; data?: string; uri?: string }
  | { type: "tool"; call: ToolCall }
  /** A subagent's new `state`, or a delta of its `text` or `thought`, which are no part of the answer. */
  | {
      type: "subagent";
      subagent: Subagent;
      state?: Open<"running" | "idle">;
      text?: string;
      thought?: string;
    }
  | { type: "plan"; entries: readonly PlanEntry[]; markdown?: string }
  /** `turnCost` and `turnUsage` are the running turn's figures so far, where the engine gives them this early. */
  | { type: "usage"; usage: SessionUsage; turnCost?: Cost; turnUsage?: TurnUsage }
  | {
      type: "permission";
      call: ToolCall;
      decision: PermissionDecision | "cancelled";
      by: Open<"policy" | "handler">;
      reason: string;
      /** For a call that was denied because no rule allows it. */
      remedy?: Remedy;
    }
  /** `answers` is absent when the question was declined. */
  | { type: "question"; request: QuestionRequest; answers?: Answers }
  | ({ type: "notice" } & Notice)
  | { type: "commands"; commands: readonly SlashCommand[] }
  | { type: "settings"; model?: string; mode?: string; effort?: string }
  | { type: "title"; title: string }
  /** An update or a method that has no event of its own. Its payload is `raw`. */
  | { type: "other"; name: string };

/** New types can appear in any release, so ignore those that you do not know. */
export type AgentEvent = EventBody & {
  /** History that a load replays, and no new output. */
  replay?: true;
  /** The update as it came off the wire. */
  raw?: unknown;
};
