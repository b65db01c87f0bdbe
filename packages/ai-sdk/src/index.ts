export { type ChatHandlerOptions, createChatHandler } from "./handler.js";
export {
  type ChatConversation,
  type ChatData,
  type ChatMessage,
  type ChatMetadata,
  hasAnswer,
  readMessages,
} from "./messages.js";
