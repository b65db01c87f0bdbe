import type { Agent, Approve, PromptOptions, Session, Turn, TurnPolicy } from "@rollcall/acp-client";
import type { AgentOptions, Setup, StoredSettings } from "@rollcall/acp-host/setup";
import type { AgentSettings } from "@rollcall/acp-host/spec/internal";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type {
  ConversationEvent,
  ConversationStatus,
  ConversationSummary,
  EventOptions,
  PendingRequest,
  RequestAnswer,
  StoredConversation,
  UnreadableConversation,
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

export interface RuntimeOptions {
  /** The config to apply: its engines, hosts and defaults. Without it, none is read. */
  setup?: Setup;
  /** Logs go in its `conversations` folder. Default: that of `setup`. */
  stateDir?: string;
  /** The engines that conversations can name, or a way to find one by its id. Default: those of `setup`, else the built-in ones. */
  engines?:
    | readonly EngineProfile[]
    | ((id: string) => EngineProfile | undefined | Promise<EngineProfile | undefined>);
  /** Starts an agent, on another machine for example. It must end the agent on `options.signal`. */
  connect?: (engine: EngineProfile, options: EngineOptions, place: { host?: string }) => Promise<Agent>;
  /** How long an unused agent stays warm. Zero or less: for ever. Default: 10 minutes. */
  idleMs?: number;
  /** How many agents stay warm. One in the middle of a turn is never released. Default: 8. */
  maxWarm?: number;
  /** The most characters of history that a replay sends, 1,000 at least. Default: 100,000. */
  replayLimit?: number;
  /** How many prompts may wait in one conversation. One more fails with `queue-full`. Default: 10,000. */
  maxQueue?: number;
  /** The module that an owner process runs. `@rollcall/acp-task` has one that also runs tasks. */
  ownerProgram?: URL;
}

export interface ReachOptions extends ConversationOptions {
  /** Starts an owner process if the conversation has none. */
  warm?: boolean;
  /** How long a new owner stays when it is idle. Zero: for ever. Default: 10 minutes. */
  warmForMs?: number;
}

/** The other options say how to start the agent, where the fork needs one. */
export interface ForkOptions extends AgentOptions {
  /**
   * Carries the history over as text, which works on any engine, and allows another `engine`, `cwd` and `host`.
   * With `engine`, the parent's model, mode, effort and endpoint stay behind. Default: the engine's own fork.
   */
  replay?: boolean;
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

export interface Runtime extends AsyncDisposable {
  /**
   * Becomes the one writer of a conversation. Starts no agent, unless prompts were left in its queue.
   * Another call with the same options, or with none, gives the same conversation.
   */
  open(name: string, options?: ConversationOptions): Promise<Conversation>;
  /** The conversation of this name, if this runtime has it open. */
  get(name: string): Conversation | undefined;
  /** Connects to the conversation's owner, if it has one. The settings go with each prompt of this connection. */
  join(name: string, options?: ConversationOptions): Promise<JoinedConversation | undefined>;
  /** Joins the conversation's owner. If it has none, opens it here, or with `warm` starts an owner. */
  reach(name: string, options?: ReachOptions): Promise<Conversation | JoinedConversation>;
  /** Makes this process the owner of a conversation that it has open. Closes it when idle or stopped, and resolves. */
  serve(name: string, options?: ServeOptions): Promise<void>;
  /** Ends the owner and its agent, and resolves with whether there was one. It cancels the turn, and keeps the queue. */
  stop(name: string): Promise<boolean>;
  /** Stores a copy of a conversation under a new name. A refusal creates nothing. */
  fork(name: string, newName: string, options?: ForkOptions): Promise<ConversationSummary>;
  /** Newest first, and last those that cannot be read. */
  list(): Promise<(ConversationSummary | UnreadableConversation)[]>;
  /** The conversation of this folder that was used last. Default: the current folder, on this machine, with any engine. */
  latest(where?: { cwd?: string; host?: string; engine?: string }): Promise<ConversationSummary | undefined>;
  /** Its summary, or nothing if there is no conversation of this name. */
  find(name: string): Promise<ConversationSummary | undefined>;
  /** Like `status`, `events` and `turn`, it reads the log, and so works whichever process has the conversation. */
  read(name: string): Promise<StoredConversation>;
  status(name: string): Promise<ConversationStatus>;
  events(name: string, options?: EventOptions): AsyncIterable<ConversationEvent>;
  /** Follows a turn, by default that of the last prompt. Cancelling it only stops following. */
  turn(name: string, options?: Pick<PromptOptions, "signal" | "onEvent" | "collect"> & { id?: string }): Turn;
  /** Gives a conversation that nobody has open another name, in another `stateDir` if one is given. */
  move(name: string, target: { name: string; stateDir?: string }): Promise<void>;
  /** Cancels queued prompts of a conversation that nobody has open. Resolves with the ids that were in its queue. */
  dropQueued(name: string, turnIds: readonly string[]): Promise<string[]>;
  /** Deletes the log. The engine's own copy of the session stays. */
  remove(name: string): Promise<void>;
  /** Closes every conversation that it opened. */
  close(options?: CloseOptions): Promise<void>;
}
