export { createRuntime } from "./runtime.js";
export type {
  Continuation,
  Conversation,
  ConversationOptions,
  ConversationSettings,
  SessionState,
} from "./types/conversation.js";
export type { ForkOptions, Runtime, RuntimeOptions } from "./types/runtime.js";
export type {
  ConversationSummary,
  StoredConversation,
  StoredEntry,
  StoredSettings,
  StoredTurn,
  UnreadableConversation,
} from "./types/stored.js";
