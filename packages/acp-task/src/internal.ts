// For the other packages of Rollcall. It is not public.

export { createFetcher } from "./batch/fetch.js";
export { BatchFolder } from "./batch/folder.js";
export { isRateLimit, Pace } from "./batch/pace.js";
export { groupBy, hash } from "./batch/plan.js";
export { isFinished, parseBatchRecord, withoutResult, withResult } from "./batch/record.js";
export { lookAtTask, runPlannedTask } from "./batch/run-one.js";
export { createValidator } from "./output/schema.js";
export { emptyResult } from "./run/result.js";
export { nameIn } from "./spec.js";
export { commitTask } from "./store/ending.js";
export { TaskFolder } from "./store/folder.js";
export { applyTask } from "./store/read.js";
export { findCommit } from "./workspace/copy/copy.js";
export { removeTree } from "./workspace/copy/files.js";
export { findGit, git, gitBytes } from "./workspace/git.js";
export { findRepository } from "./workspace/repository.js";
export { withSavedChanges } from "./workspace/saved-changes.js";
