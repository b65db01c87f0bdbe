export type {
  AcpHandlers,
  AcpStreams,
  BridgeEnd,
  BridgeOptions,
  PromptAgentOptions,
  PromptTurn,
} from "@rollcall/acp-bridge";
export { promptAgent, reserveStdout, serveAcp, serveBridge } from "@rollcall/acp-bridge";
export type { Host, HostEngine, HostInfo, HostOptions } from "./host.js";
export { createRegistry } from "./registry/create-registry.js";
export type {
  EngineSettings,
  Registration,
  Registry,
  RegistryChange,
  RegistryOptions,
} from "./registry/types.js";
export { connectHost } from "./remote/caller/connect-host.js";
export { serveHost } from "./remote/worker/serve.js";
export { addEngine } from "./setup/add/add-engine.js";
export type { AddEngineOptions, AddedEngine } from "./setup/add/add-to-config.js";
export { type Diagnosis, diagnose } from "./setup/diagnose.js";
export { type LoginOptions, login, logout } from "./setup/login.js";
export {
  type BridgedEngine,
  defineHandler,
  definePlugin,
  type Plugin,
  type PluginHandler,
  type PluginHandlerContext,
} from "./setup/plugins/plugin.js";
export * from "./setup.js";
