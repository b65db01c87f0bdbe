export { defineEngine } from "./define/define-engine.js";
export * from "./engines/list.js";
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
  SandboxNeeds,
  SettingsFile,
  WorkspaceCommands,
  WorkspaceSettings,
} from "./profile.js";
