export { type Environment, mergeEnv } from "./environment.js";
export { ResolveError, type ResolveErrorCode } from "./errors.js";
export type { FileSystem } from "./file-system.js";
export { resolveExecutable } from "./resolve.js";
export type { NodeRuntime, ResolvedExecutable, ResolveOptions } from "./types.js";
