export { openBatches } from "./batch/local-store.js";
export { readBatch } from "./batch/record.js";
export { type ReportOptions, renderReport } from "./batch/report/render.js";
export { type BatchReport, type EngineSummary, summarizeBatch } from "./batch/report/summary.js";
export { type BatchOptions, runBatch } from "./batch/run-batch.js";
export type {
  Batch,
  BatchEntry,
  BatchEvent,
  BatchRecord,
  BatchRow,
  BatchRun,
  BatchStore,
  BatchTask,
  PlannedTask,
} from "./batch/types.js";
export {
  applyResult,
  type CompareOptions,
  type CompareProgress,
  type CompareResult,
  compare,
  smallestPassing,
} from "./compare.js";
export { readOutputSchema } from "./output/schema-file.js";
export type { RunningTask } from "./run/running.js";
export { runTask, startTask } from "./run/start.js";
export { type TaskOptions, type TaskSpec, taskSpecSchema } from "./spec.js";
export type { Pruned, PruneOptions } from "./store/prune.js";
export type { StoredTask, TaskSummary } from "./store/read.js";
export { openTasks, type TaskStore } from "./store/tasks.js";
export { defineTool, serveTools, type Tool, type ToolServer, type Tools } from "./tools/tools.js";
export type {
  CheckResult,
  CheckRun,
  FileChange,
  Limits,
  Schema,
  Task,
  TaskError,
  TaskEvent,
  TaskResult,
} from "./types.js";
export { type ApplyOptions, applyChanges } from "./workspace/apply.js";
export { type CommitOptions, commitChanges, ensureNewBranch } from "./workspace/commit.js";
export { type CopyOptions, copyWorkspace } from "./workspace/copy/copy.js";
export { openWorkspace, reopenWorkspace, type WorkspaceOptions } from "./workspace/open.js";
export type { OutputFile } from "./workspace/output-file.js";
export type { SnapshotId } from "./workspace/snapshots.js";
export type { KeptPath } from "./workspace/undo.js";
export type { Rewrite, Workspace } from "./workspace/workspace.js";
