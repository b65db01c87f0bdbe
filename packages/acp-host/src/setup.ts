export type { Setup, SetupOptions } from "./setup/load-setup.js";
export { loadSetup } from "./setup/load-setup.js";
export type { KnownEngine } from "./setup/merge-engines.js";
