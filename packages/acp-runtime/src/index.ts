export type { TurnPolicy } from "@rollcall/acp-client";
export { type OpenSession, openSession } from "./agent.js";
export { createRuntime } from "./runtime.js";
export type {
  CloseOptions,
  Continuation,
  Conversation,
  ConversationChanges,
  ConversationControls,
  ConversationOptions,
  ConversationPromptOptions,
  ConversationTurn,
  JoinedConversation,
  SessionState,
} from "./types/conversation.js";
export type {
  ConversationEvent,
  ConversationState,
  ConversationStatus,
  EventOptions,
  LifecycleEvent,
  PendingRequest,
  QueuedPrompt,
  RequestAnswer,
  StoredError,
} from "./types/events.js";
export type { ForkOptions, ReachOptions, Runtime, RuntimeOptions, ServeOptions } from "./types/runtime.js";
export type {
  ConversationSummary,
  StoredConversation,
  StoredEntry,
  StoredSettings,
  StoredTurn,
  UnreadableConversation,
} from "./types/stored.js";
