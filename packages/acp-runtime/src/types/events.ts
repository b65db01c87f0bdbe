import type {
  AgentEvent,
  Answers,
  Cost,
  PermissionDecision,
  PermissionRequest,
  PlanEntry,
  QuestionRequest,
  RollcallError,
  ToolCall,
  TurnResult,
  TurnUsage,
} from "@rollcall/acp-client";
import type { StoredSettings } from "@rollcall/acp-host/setup";

export type RequestSubject =
  ({ kind: "permission" } & Omit<PermissionRequest, "raw">) | { kind: "question"; question: QuestionRequest };

/** A request of the agent's that nobody has answered yet. */
export type PendingRequest = RequestSubject & {
  id: string;
  turnId?: string;
  at: string;
  /** When it will be denied. Absent if only a handler is waited for. */
  expiresAt?: string;
};

/** For a question, a string is the answer to its only question. `deny` declines, and `allow` approves a plan. */
export type RequestAnswer = PermissionDecision | Answers | (string & {});

export interface QueuedPrompt {
  /** The id that its turn will have. */
  id: string;
  at: string;
  text: string;
  key?: string;
  /** What it was given that is not stored, such as `env`. After a crash it runs only if they are given again. */
  needs?: readonly string[];
}

/** An error as `RollcallError.toJSON()` gives it. An older log has no `kind`. */
export type StoredError = Partial<ReturnType<RollcallError["toJSON"]>> & { code: string; message: string };

/** What Rollcall adds to the agent's own events. */
export type LifecycleEvent =
  /** The turn that it `replaces` is no longer part of the history. */
  | ({ type: "turn-queued"; replaces?: string } & Omit<QueuedPrompt, "id">)
  | {
      type: "turn-started";
      at: string;
      text: string;
      attachments: readonly string[];
      engine: string;
      model?: string;
    }
  | {
      type: "turn-ended";
      at: string;
      /** The turn's own outcome, `failed` if it rejected, or `interrupted` if its process died. */
      outcome: string;
      usage?: TurnUsage;
      error?: StoredError;
      /** The other fields of its result that the events do not hold, such as `stopReason` and `cost`. */
      result?: Omit<Partial<TurnResult>, "outcome" | "usage" | "text" | "finalText" | "toolCalls" | "denied">;
    }
  | { type: "steer"; at: string; text: string; delivery: "injected" | "queued" | (string & {}) }
  | { type: "request"; request: PendingRequest }
  | {
      type: "answer";
      at: string;
      /** The request's. */
      id: string;
      by: "answer" | "handler" | "timeout" | "withdrawn" | (string & {});
      answer?: PermissionDecision | Answers;
    }
  /** The steps of a task, each with the further fields that `startTask` gives it. */
  | {
      type: "task-started" | "attempt-started" | "check-started" | "check-ended" | "retry-planned";
      taskId: string;
    }
  | { type: "task-ended"; taskId: string; outcome: string }
  /** The agent forgot all that came before, as after `/clear`. */
  | { type: "cleared" };

/** An agent's event as the log keeps it: without `raw`, and with credentials masked. */
export type LoggedAgentEvent = AgentEvent & {
  /** On text and thoughts: this is more of the message before it. */
  continues?: boolean;
  /** On a notice: it is about the agent's start, and no part of the turn's history. */
  startup?: boolean;
};

/** New types can appear in any release. */
export type ConversationEvent = (LifecycleEvent | LoggedAgentEvent) & {
  /** Counts from 1 with no gaps, and is the same for every reader. */
  seq: number;
  /** What the agent does between turns has the id of the turn before. */
  turnId?: string;
};

export interface EventOptions {
  /** Start after the event with this `seq`. Default: 0, the whole history. */
  after?: number;
  /** `now` ends with the history, and `idle` once nothing runs or waits. Default: go on. */
  until?: "now" | "idle";
  /** Ends the loop, with no error. */
  signal?: AbortSignal;
}

/** `waiting` means that a request is open, and `stopped` that no process has the conversation open. */
export type ConversationState = "running" | "waiting" | "idle" | "stopped" | (string & {});

export interface ConversationStatus {
  name: string;
  state: ConversationState;
  /** The process that has it open. */
  pid?: number;
  /** Of the latest event. */
  seq: number;
  /** The latest turn that started. Its `outcome` is `running` or `interrupted` if it has none of its own. */
  turn?: { id: string; outcome: string };
  /** The task that runs in it, or that ended with no prompt since. */
  task?: { id: string; outcome: string };
  pending: readonly PendingRequest[];
  queue: readonly QueuedPrompt[];
}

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
