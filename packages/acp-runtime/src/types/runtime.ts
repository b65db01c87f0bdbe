import type { Agent } from "@rollcall/acp-client";
import type { EngineOptions, EngineProfile } from "@rollcall/engine-profiles";
import type { Conversation, ConversationOptions } from "./conversation.js";
import type { ConversationSummary, StoredConversation, UnreadableConversation } from "./stored.js";

export interface RuntimeOptions {
  /** Logs go in its `conversations` folder, and engines' private homes beside that. */
  stateDir: string;
  /** The engines that conversations can name, or a way to find one by its id. Default: the built-in ones. */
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
}

export interface ForkOptions extends Pick<ConversationOptions, "launch"> {
  /** Carries the history over as text, which works on any engine. Default: the engine's own fork, or a refusal. */
  replay?: boolean;
  /** With `replay`: the engine to go on with. The parent's model, mode, effort and endpoint stay behind. */
  engine?: string;
  /** With `replay`: the folder to go on in. */
  cwd?: string;
  /** With `replay`: the machine to go on with. */
  host?: string;
}

export interface Runtime extends AsyncDisposable {
  /** Becomes the one writer of a conversation. Starts no agent, unless prompts were left in its queue. */
  open(name: string, options?: ConversationOptions): Promise<Conversation>;
  /** Stores a copy of a conversation under a new name. A refusal creates nothing. */
  fork(name: string, newName: string, options?: ForkOptions): Promise<ConversationSummary>;
  /** Newest first, and last those that cannot be read. */
  list(): Promise<(ConversationSummary | UnreadableConversation)[]>;
  /** Works while another process writes. */
  read(name: string): Promise<StoredConversation>;
  /** Deletes the log. The engine's own copy of the session stays. */
  remove(name: string): Promise<void>;
  /** Closes every conversation that it opened. */
  close(): Promise<void>;
}
