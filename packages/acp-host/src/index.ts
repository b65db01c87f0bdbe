export { type BridgeEnd, type BridgeOptions, serveBridge } from "./bridge/serve-bridge.js";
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
export { type PromptAgentOptions, type PromptTurn, promptAgent } from "./server/prompt-agent.js";
export { type AcpHandlers, type AcpStreams, serveAcp } from "./server/serve-acp.js";
export { reserveStdout } from "./server/stdout.js";
export { diagnose } from "./setup/doctor/diagnose.js";
export type { Diagnosis } from "./setup/doctor/diagnosis.js";
export { defineHandler, definePlugin } from "./setup/plugins/define.js";
export type { BridgedEngine, Plugin, PluginHandler, PluginHandlerContext } from "./setup/plugins/types.js";
export type { KnownEngine, Setup, SetupOptions } from "./setup.js";
export { loadSetup } from "./setup.js";
