export { checkSandbox, confine } from "./confine.js";
export type { ConfineOptions, DataFolder, SandboxSettings } from "./types.js";
