export { applyResult, smallestPassing } from "./compare/apply.js";
export { type CompareOptions, type CompareProgress, type CompareResult, compare } from "./compare/compare.js";
export type { SessionTaskOptions } from "./run-on-session.js";
export { runTask, type TaskOptions } from "./run-task.js";
export { defineTool, type Tool, type Tools } from "./tools/define-tool.js";
export { serveTools, type ToolServer } from "./tools/serve-tools.js";
export type { CheckResult, FileChange, Limits, Schema, Task, TaskResult } from "./types.js";
