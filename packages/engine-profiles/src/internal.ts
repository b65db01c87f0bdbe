// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.

export { engineFields } from "./define/engine-schema.js";
export { measuredVersion } from "./engines/pins.js";
export { insertIntoJsonc, type Jsonc, type JsoncSource, parseJsonc } from "./jsonc.js";
export { countRunnerArguments } from "./launch/runner.js";
