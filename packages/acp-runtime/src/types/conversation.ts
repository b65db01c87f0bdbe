import type { PromptOptions, Session, SessionOptions, Turn, TurnPolicy } from "@rollcall/acp-client";
import type { EngineOptions } from "@rollcall/engine-profiles";

/** A session's options, and how to start its agent. */
export interface ConversationSettings extends Omit<SessionOptions, "cwd">, TurnPolicy {
  launch?: Omit<EngineOptions, "cwd">;
}

export interface ConversationOptions extends ConversationSettings {
  /** An engine's id. A new conversation needs one; a stored one knows its own, and refuses another. */
  engine?: string;
  /** A stored conversation knows its own, and refuses another. Default: the current folder. */
  cwd?: string;
  /** Your name for the machine that it runs on, which the runtime's `connect` gets. Stored as `cwd` is. */
  host?: string;
  /** Begins a new conversation from this session of the agent's own, which `agent.listSessions` gives. */
  resume?: string;
}

/** How the agent's session came by the conversation's history. */
export interface Continuation {
  via: "new" | "resume" | "load" | "replay" | (string & {});
  /** Why each better way was not taken. */
  reasons: readonly string[];
  /** Set where a replay did not fit whole. */
  cut?: { omittedTurns: number; shortenedEntries: number };
}

export type SessionState = Pick<
  Session,
  "id" | "model" | "models" | "mode" | "modes" | "effort" | "efforts" | "config" | "commands" | "usage"
>;

export interface Conversation extends AsyncDisposable {
  readonly name: string;
  readonly engine: string;
  /** Whether an agent is running for it. */
  readonly warm: boolean;
  readonly pid: number | undefined;
  /** The latest session, also after its agent has gone. Absent before the first start. */
  readonly session: SessionState | undefined;
  /** How that session began. A `notice` event says the same, with this as its `raw`. */
  readonly continuation: Continuation | undefined;
  /** Prompts queue. The turn is on disk before its result settles. */
  prompt(text: string, options?: PromptOptions): Turn;
  /** Starts the agent now, ahead of a prompt. */
  start(options?: { signal?: AbortSignal }): Promise<SessionState>;
  /**
   * Changes the settings that are given, once the prompts ahead of it have ended; `approve` changes at once.
   * What a running agent cannot take, such as `launch`, replaces the agent.
   */
  configure(changes: ConversationSettings): Promise<void>;
  /** Ends the agent once the prompts ahead have ended. The next prompt brings it back. */
  release(): Promise<void>;
  /** Cancels its turns, ends the agent and lets another writer in. The log stays. */
  close(): Promise<void>;
}
