import type { Agent, PromptOptions, Turn } from "@rollcall/acp-client";
import type { AgentOptions, Setup } from "@rollcall/acp-host/setup";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type { CloseOptions, Conversation, ConversationOptions, JoinedConversation } from "./conversation.js";
import type { ConversationEvent, ConversationStatus, EventOptions } from "./events.js";
import type { ConversationSummary, StoredConversation, UnreadableConversation } from "./stored.js";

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
