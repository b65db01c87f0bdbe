export { chooseEngine, installedEngines, locateEngine } from "./setup/choose-engine.js";
export { loadSetup, type Setup, type SetupOptions } from "./setup/load-setup.js";
export type { KnownEngine } from "./setup/merge-engines.js";
export { openHost } from "./setup/open-host.js";
export {
  type AgentOptions,
  type AgentSpec,
  agentSpecSchema,
  type StoredSettings,
} from "./spec/agent-spec.js";
export { planSession, type SessionPlan } from "./spec/plan-session.js";
