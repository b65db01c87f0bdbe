// Shared between Rollcall's own packages, and no part of the public API. Unlike `/internal`, it loads no parser.
export { sandboxSchema } from "../define/sandbox-schema.js";
export { engineOptionNames } from "../profile.js";
