// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.
export { compareEngines } from "./compare/compare.js";
export { type PreparedTask, prepareTask, type TaskContext } from "./prepare-task.js";
