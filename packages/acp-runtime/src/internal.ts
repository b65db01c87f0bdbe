// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.
export type { Job } from "./conversation/jobs.js";
export { OpenConversation } from "./conversation/open-conversation.js";
export { findHolder, type Lock, lockLog } from "./lock.js";
export { toAgentEvent } from "./log/follow.js";
export { OwnerClient } from "./owner/owner-client.js";
export { runOwner } from "./owner/process.js";
export type { TaskRunner } from "./owner/serve.js";
