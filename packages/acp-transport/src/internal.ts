// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.
export { messageOf } from "./errors.js";
export * from "./fields.js";
export { rpcCodes } from "./rpc/codes.js";
