// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.

export { startSandbox } from "./agent/confined.js";
export { localFiles } from "./bridges/local-files.js";
export { gitFoldersOf, workTreesAround } from "./permissions/git-paths.js";
export { findDenied } from "./permissions/path-patterns.js";
export { isFolder, linksIn, realPath } from "./permissions/paths.js";
export { listProtectedPaths, protectedNamePattern } from "./permissions/protected-paths.js";
export { checkApproveFor, withoutDeadRules } from "./permissions/rules.js";
export { joinWords, splitWords } from "./permissions/shell/words.js";
export { policyNames, policyOf, withoutPolicy } from "./permissions/turn-policy.js";
export { checkAnswers } from "./questions/ask-question.js";
export { Settings } from "./session/settings.js";
export { SetupChecks } from "./session/setup-checks.js";
export { OrderedListener } from "./turn/ordered-listener.js";
export { checkPrompt, isSlashCommand } from "./turn/prompt-text.js";
export { asFailure, asTurnError, unsentResult } from "./turn/turn-error.js";
export { promptUnattended, TurnStream } from "./turn/turn-stream.js";
