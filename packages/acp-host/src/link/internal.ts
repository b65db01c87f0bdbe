// The link between two of Rollcall's processes, for hosts and owners. It is no part of the public API.

export { checked } from "../boundary.js";
export { fromWire, toStoredError, toWire, type WireError, wireError } from "./errors.js";
export { type Contract, frameLimits, type Link, linkTo, type Service, serve } from "./link.js";
export * from "./shapes.js";
