export { createRuntime } from "./runtime.js";
export type {
  Continuation,
  Conversation,
  ConversationOptions,
  ConversationSettings,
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
export type {
  CloseOptions,
  ConversationPromptOptions,
  ConversationTurn,
  JoinedConversation,
  LiveConversation,
  LiveRuntime,
  ServeOptions,
  TurnPolicy,
} from "./types/live.js";
export type { ForkOptions, Runtime, RuntimeOptions } from "./types/runtime.js";
export type {
  ConversationSummary,
  StoredConversation,
  StoredEntry,
  StoredSettings,
  StoredTurn,
  UnreadableConversation,
} from "./types/stored.js";
