import type { AgentEvent, Cost, ToolCall, TurnUsage } from "./events.js";
import type { Open } from "./open.js";

export type Attachment =
  /** A file: sent as an image, a sound, embedded text or a link, by its type and what the agent takes. */
  | { type: "file"; path: string }
  /** `data` is base64. */
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource"; uri: string; text: string; mimeType?: string }
  | { type: "link"; uri: string; name?: string };

/** While a promise that it returns is open, the next event waits and the agent is held back. */
export type AgentEventHandler = (event: AgentEvent) => unknown;

export interface PromptOptions {
  attachments?: readonly Attachment[];
  /** Cancels the turn. */
  signal?: AbortSignal;
  /** Sees each event of the turn as it arrives, whether or not the turn is iterated. */
  onEvent?: AgentEventHandler;
  /** With `false`, the result keeps no text and no tool calls, so memory stays flat. */
  collect?: boolean;
  /** A JSON Schema for the answer, for an engine that takes one with a prompt. `runTask` works on every engine. */
  outputSchema?: Readonly<Record<string, unknown>>;
}

export type Outcome = Open<"completed" | "cancelled" | "denied" | "refused" | "limit" | "empty" | "unknown">;

export interface TurnResult {
  outcome: Outcome;
  /** The agent's own word for why it stopped. */
  stopReason?: string;
  /** Every message of the turn, with a blank line between two. */
  text: string;
  /** The last message alone. */
  finalText: string;
  toolCalls: readonly ToolCall[];
  /** The calls that we refused. */
  denied: readonly ToolCall[];
  /** The calls that ran without asking, and that the policy would not have allowed. */
  unapproved: readonly ToolCall[];
  usage?: TurnUsage;
  /** What this turn cost, by the agent's report or by your `prices`. */
  cost?: Cost;
  /** The model's id at its provider, where that is known, and otherwise the engine's own id for it. */
  model?: string;
  /** The answer to an `outputSchema`, if it came by the engine's own route. It has not been validated. */
  output?: unknown;
  /** For an `empty` turn: where to look for the cause, with the tail of stderr. */
  hint?: string;
}

/** Iterate it, once, before you await `result`; a turn whose `result` is taken first queues no events. */
export interface Turn extends AsyncIterable<AgentEvent> {
  /** Rejects with a `TurnError` when the turn fails. */
  readonly result: Promise<TurnResult>;
  cancel(): void;
  /**
   * Gives the agent a message without cancelling. It goes into this turn where the engine can take one, and is
   * otherwise queued as the next prompt.
   */
  steer(text: string): Promise<"injected" | "queued">;
  /** As `steer`, for a caller that has a queue of its own: it resolves with false where `steer` would queue. */
  inject(text: string): Promise<boolean>;
}
