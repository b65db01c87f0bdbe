import type { PromptOptions, Turn, TurnPolicy } from "@rollcall/acp-client";
import type {
  Conversation,
  ConversationOptions,
  ConversationSettings,
  SessionState,
} from "./conversation.js";
import type {
  ConversationEvent,
  ConversationStatus,
  EventOptions,
  PendingRequest,
  RequestAnswer,
} from "./events.js";
import type { Runtime } from "./runtime.js";
import type { ConversationSummary, StoredSettings } from "./stored.js";

export type { TurnPolicy };

export interface ConversationPromptOptions extends PromptOptions, TurnPolicy {
  /** Changes to apply when this prompt's turn comes. They stay for later prompts. */
  settings?: Omit<ConversationSettings, keyof TurnPolicy | "onEvent">;
}

export interface ConversationTurn extends Turn {
  /** Resolves with the turn's id once the prompt would survive a power cut. Rejects if it was not accepted. */
  stored(): Promise<string>;
  steer(text: string): Promise<"injected" | "queued">;
}

export interface CloseOptions {
  /** Lets the running turn and the queue finish first. */
  drain?: boolean;
  /** Cancels only the running turn. The queue stays on disk, and runs when the conversation is next opened. */
  keepQueue?: boolean;
}

/** What works the same on a conversation in this process and on one in its owner process. */
export interface ConversationControls {
  readonly cwd: string;
  readonly host: string | undefined;
  /** What carries on from one process to the next, as it will stand after the queued prompts. */
  readonly settings: StoredSettings;
  /** The prompt is in the queue on disk before its turn starts. */
  prompt(text: string, options?: ConversationPromptOptions): ConversationTurn;
  /** Starts the agent now, ahead of a prompt. */
  start(options?: Pick<ConversationPromptOptions, "signal" | "settings">): Promise<SessionState>;
  /** The history, and then what happens. A reader never slows the agent. The loop ends on `close()`. */
  events(options?: EventOptions): AsyncIterable<ConversationEvent>;
  /** Answers an open request. The first answer counts, and a second rejects with `request-not-found`. */
  answer(id: string, answer: RequestAnswer): Promise<void>;
  /** Adds text to the running turn where the engine can, and otherwise queues it as a prompt. */
  steer(text: string): Promise<"injected" | "queued">;
  /** Cancels the turn with this id, or else the first in line. Resolves with its id once it has ended. */
  cancel(turnId?: string): Promise<string | undefined>;
}

export interface LiveConversation extends Omit<Conversation, "prompt" | "start">, ConversationControls {
  readonly pending: readonly PendingRequest[];
  readonly status: ConversationStatus;
  close(options?: CloseOptions): Promise<void>;
}

/** A connection to the owner process of a conversation. */
export interface JoinedConversation
  extends ConversationControls,
    Pick<Conversation, "name" | "engine" | "session" | "configure">,
    AsyncDisposable {
  readonly ownerPid: number;
  /** Disconnects. The owner and its turns go on. */
  close(): Promise<void>;
}

export interface ServeOptions {
  /** How long to go on with nothing to do and nobody connected. Zero or less: for ever. Default: 10 minutes. */
  idleMs?: number;
  /** This process does nothing else, so `runtime.stop` may end it by a signal if it does not answer. */
  dedicated?: boolean;
  /** Stops it, as `runtime.stop` does. */
  signal?: AbortSignal;
  /** Called once others can join. */
  onListening?: () => void;
}

export interface LiveRuntime extends Runtime {
  open(name: string, options?: ConversationOptions): Promise<LiveConversation>;
  /** The conversation of this name, if this runtime has it open. */
  get(name: string): LiveConversation | undefined;
  /** The conversation of this folder that was used last. Default: the current folder, on this machine, with any engine. */
  latest(
    where?: Pick<ConversationOptions, "cwd" | "host" | "engine">,
  ): Promise<ConversationSummary | undefined>;
  /** Gives a conversation that nobody has open another name, in another `stateDir` if one is given. */
  move(name: string, target: { name: string; stateDir?: string }): Promise<void>;
  /** Like `events` and `turn`, it reads the log, and so works whichever process has the conversation. */
  status(name: string): Promise<ConversationStatus>;
  events(name: string, options?: EventOptions): AsyncIterable<ConversationEvent>;
  /** Follows a turn, by default that of the last prompt. Cancelling it only stops following. */
  turn(name: string, options?: Pick<PromptOptions, "signal" | "onEvent" | "collect"> & { id?: string }): Turn;
  /** Makes this process the owner of a conversation that it has open. Closes it when idle or stopped, and resolves. */
  serve(name: string, options?: ServeOptions): Promise<void>;
  /** Connects to the conversation's owner, if it has one. The settings go with each prompt of this connection. */
  join(name: string, options?: ConversationOptions): Promise<JoinedConversation | undefined>;
  /** Ends the owner and its agent, and resolves with whether there was one. It cancels the turn, and keeps the queue. */
  stop(name: string): Promise<boolean>;
  /** Cancels queued prompts of a conversation that nobody has open. Resolves with the ids that were in its queue. */
  dropQueued(name: string, turnIds: readonly string[]): Promise<string[]>;
  close(options?: CloseOptions): Promise<void>;
}
