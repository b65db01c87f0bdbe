export { defineEngine } from "./define/define-engine.js";
export { claude } from "./engines/claude/profile.js";
export { codex } from "./engines/codex/profile.js";
export { copilot } from "./engines/copilot/profile.js";
export { cursor } from "./engines/cursor/profile.js";
export { gemini } from "./engines/gemini/profile.js";
export { grok } from "./engines/grok/profile.js";
export { hermes } from "./engines/hermes/profile.js";
export { kimi } from "./engines/kimi/profile.js";
export { engines } from "./engines/list.js";
export { minimax } from "./engines/minimax/profile.js";
export { omp } from "./engines/omp/profile.js";
export { opencode } from "./engines/opencode/profile.js";
export { qwen } from "./engines/qwen/profile.js";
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
  WorkspaceSettings,
} from "./profile.js";
