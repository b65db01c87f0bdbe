export { type BridgeEnd, type BridgeOptions, serveBridge } from "./bridge/serve-bridge.js";
export { diagnose } from "./doctor/diagnose.js";
export type { Diagnosis } from "./doctor/diagnosis.js";
export { connectHost } from "./hosts/connect-host.js";
export type { Host, HostEngine, HostInfo, HostOptions } from "./hosts/types.js";
export { defineHandler, definePlugin } from "./plugins/define.js";
export type { BridgedEngine, Plugin, PluginHandler, PluginHandlerContext } from "./plugins/types.js";
export { createRegistry } from "./registry/create-registry.js";
export type {
  EngineSettings,
  Registration,
  Registry,
  RegistryChange,
  RegistryOptions,
} from "./registry/types.js";
export { type PromptAgentOptions, type PromptTurn, promptAgent } from "./server/prompt-agent.js";
export { type AcpHandlers, type AcpStreams, serveAcp } from "./server/serve-acp.js";
export { reserveStdout } from "./server/stdout.js";
export type { KnownEngine, Setup, SetupOptions } from "./setup.js";
export { loadSetup } from "./setup.js";
export { serveHost } from "./worker/serve.js";
