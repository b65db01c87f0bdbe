import type { Approve, PromptOptions, Session, Turn, TurnPolicy } from "@rollcall/acp-client";
import type { AgentOptions, StoredSettings } from "@rollcall/acp-host/setup";
import type { AgentSettings } from "@rollcall/acp-host/spec/internal";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type {
  ConversationEvent,
  ConversationStatus,
  EventOptions,
  PendingRequest,
  RequestAnswer,
} from "./events.js";

/** A stored conversation knows its `engine`, `cwd` and `host`, and refuses others. */
export interface ConversationOptions extends AgentOptions, TurnPolicy {
  /** Begins a new conversation from this session of the agent's own, which `agent.listSessions` gives. */
  resume?: string;
}

/** What can change while a conversation is open. */
export type ConversationChanges = Omit<
  ConversationOptions,
  "engine" | "host" | "cwd" | "mcpConfig" | "resume"
>;

/** A conversation's options, resolved. */
export interface ConversationSettings extends AgentSettings, TurnPolicy {}

type Rules = Pick<AgentOptions, "allow" | "deny">;

export interface ConversationPromptOptions extends PromptOptions, TurnPolicy, Rules {
  /** A prompt runs once for each key. A second one gives the first one's turn, or `key-reused` if its text differs. */
  key?: string;
  /**
   * The id of the last turn, which this one takes the place of. A new agent gets the history without it, as text.
   * What it did to files stays. Any other turn, or one that has not ended, gives `turn-not-replaceable`.
   */
  replaces?: string;
  /** Changes to apply when this prompt's turn comes. They stay for later prompts. */
  settings?: Omit<ConversationChanges, keyof TurnPolicy | keyof Rules | "onEvent">;
}

export interface ConversationTurn extends Turn {
  /** Resolves with the turn's id once the prompt would survive a power cut. Rejects if it was not accepted. */
  stored(): Promise<string>;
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

export interface CloseOptions {
  /** Lets the running turn and the queue finish first. */
  drain?: boolean;
  /** Cancels only the running turn. The queue stays on disk, and runs when the conversation is next opened. */
  keepQueue?: boolean;
  /** Removes a conversation that was just created, if its agent has never started. */
  removeIfUnused?: boolean;
}

/** What works the same on a conversation in this process and on one in its owner process. */
export interface ConversationControls extends AsyncDisposable {
  readonly name: string;
  readonly engine: string;
  readonly profile: EngineProfile;
  /** The state folder that has its log. */
  readonly stateDir: string;
  readonly cwd: string;
  readonly host: string | undefined;
  /** What carries on from one process to the next, as it will stand after the queued prompts. */
  readonly settings: StoredSettings;
  /** The policy of a prompt that brings none. */
  readonly approve: Approve;
  /** The options that its agent is started with, as far as this process knows them. They can hold credentials. */
  readonly launch: EngineOptions;
  /** The latest session, also after its agent has gone. Absent before the first start. */
  readonly session: SessionState | undefined;
  /** Prompts queue. Each is on disk before its turn starts, and so is the turn before its result settles. */
  prompt(text: string, options?: ConversationPromptOptions): ConversationTurn;
  /** Starts the agent now, ahead of a prompt. */
  start(options?: Pick<ConversationPromptOptions, "signal" | "settings">): Promise<SessionState>;
  /**
   * Changes the settings that are given, once the prompts ahead of it have ended. The policy changes at once.
   * What a running agent cannot take, such as `sandbox`, replaces the agent.
   */
  configure(changes: ConversationChanges): Promise<void>;
  /** The history, and then what happens. A reader never slows the agent. The loop ends on `close()`. */
  events(options?: EventOptions): AsyncIterable<ConversationEvent>;
  /** Answers an open request. The first answer counts, and a second rejects with `request-not-found`. */
  answer(id: string, answer: RequestAnswer): Promise<void>;
  /** Adds text to the running turn where the engine can, and otherwise queues it as a prompt. */
  steer(text: string): Promise<"injected" | "queued">;
  /** Cancels the turn or the task with this id, or else the one that runs. Resolves with its id once it has ended. */
  cancel(turnId?: string): Promise<string | undefined>;
  close(options?: CloseOptions): Promise<void>;
}

/** A conversation that this process has open. */
export interface Conversation extends ConversationControls {
  /** Whether an agent is running for it. */
  readonly warm: boolean;
  readonly pid: number | undefined;
  /** How its session began. A `notice` event says the same, with this as its `raw`. */
  readonly continuation: Continuation | undefined;
  readonly pending: readonly PendingRequest[];
  readonly status: ConversationStatus;
  /** Ends the agent once the prompts ahead have ended. The next prompt brings it back. */
  release(): Promise<void>;
  /** Ends the agent at once, which fails a running turn. The next prompt brings it back. */
  kill(): Promise<void>;
  /** Cancels its turns, ends the agent and lets another writer in. The log stays. */
  close(options?: CloseOptions): Promise<void>;
}

/** A connection to the owner process of a conversation. */
export interface JoinedConversation extends ConversationControls {
  readonly ownerPid: number;
  /** Disconnects. The owner and its turns go on. */
  close(options?: CloseOptions): Promise<void>;
}
