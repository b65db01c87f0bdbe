export { defineHandler, definePlugin } from "./plugins/define.js";
export type { BridgedEngine, Handler, HandlerContext, Plugin, Schema } from "./plugins/types.js";
export type { KnownEngine, Setup, SetupOptions } from "./setup.js";
export { loadSetup } from "./setup.js";
