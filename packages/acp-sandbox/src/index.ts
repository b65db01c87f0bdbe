export { checkSandbox, confine } from "./confine.js";
export { expandPaths } from "./plan/place.js";
export type { ConfineOptions, DataFolder, SandboxSettings } from "./types.js";
