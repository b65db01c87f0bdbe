// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.
export { openLab } from "./lab/lab.js";
