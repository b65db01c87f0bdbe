// The link between two of Rollcall's processes, for hosts and owners. It is no part of the public API.

export { checked } from "../boundary.js";
export * from "./link.js";
export * from "./shapes.js";
