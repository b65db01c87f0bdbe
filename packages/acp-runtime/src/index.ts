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
  ForkOptions,
  JoinedConversation,
  ReachOptions,
  Runtime,
  RuntimeOptions,
  ServeOptions,
  SessionState,
} from "./types/conversation.js";
export type {
  ConversationEvent,
  ConversationState,
  ConversationStatus,
  ConversationSummary,
  EventOptions,
  LifecycleEvent,
  PendingRequest,
  QueuedPrompt,
  RequestAnswer,
  StoredConversation,
  StoredEntry,
  StoredError,
  StoredSettings,
  StoredTurn,
  UnreadableConversation,
} from "./types/events.js";
