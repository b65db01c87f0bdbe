// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.

export { startSandbox } from "./agent/confined.js";
export { localFiles } from "./bridges/local-files.js";
export { realPath } from "./permissions/paths.js";
export { hasVariableName, listProtectedPaths } from "./permissions/protected-paths.js";
export { checkApproveFor, withoutDeadRules } from "./permissions/rules.js";
export { splitWords } from "./permissions/shell/words.js";
export { policyNames, policyOf, withoutPolicy } from "./permissions/turn-policy.js";
export { findBrokenLimit } from "./questions/answer-limits.js";
export { checkAnswers } from "./questions/ask-question.js";
export type { RelayedAgent } from "./relay/agent.js";
export { Settings } from "./session/settings.js";
export { SetupChecks } from "./session/setup-checks.js";
export { isFinal } from "./tools/call-state.js";
export { maskDeltas } from "./turn/mask-deltas.js";
export { mediaTypeOf } from "./turn/media-type.js";
export { MessageFold } from "./turn/message-fold.js";
export { OrderedListener } from "./turn/ordered-listener.js";
export { checkPrompt, isSlashCommand } from "./turn/prompt-text.js";
export { asFailure, asTurnError, unsentResult } from "./turn/turn-error.js";
export { injectInto, promptUnattended, TurnStream } from "./turn/turn-stream.js";
export { TurnSummary } from "./turn/turn-summary.js";
export type { DisguisedQuestion } from "./types/dialect.js";
export type { RelayedTurn } from "./types/relayed-turn.js";
