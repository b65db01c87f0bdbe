export { defineEngine } from "./define/define-engine.js";
export { grok } from "./engines/grok/profile.js";
export { kimi } from "./engines/kimi/profile.js";
export { engines } from "./engines/list.js";
export { connectOptions } from "./launch/connect-options.js";
export type {
  Endpoint,
  EngineDefinition,
  EngineLimit,
  EngineOptions,
  EngineProfile,
  LaunchContext,
  LaunchSettings,
  ModelApi,
} from "./profile.js";
