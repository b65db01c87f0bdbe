// Shared between Rollcall's own packages. It is no part of the public API, and can change in any release.
export { bareEngine } from "../setup/choose-engine.js";
export { emptySetup } from "../setup/load-setup.js";
export {
  checkAgentOptions,
  checkOptions,
  fieldNames,
  handlerNames,
  rawLaunchNames,
  schemaOf,
} from "./agent-spec.js";
export { secretsOfPlan } from "./plan-session.js";
export {
  type AgentSettings,
  mergeSettings,
  settingsFromStored,
  settingsToStore,
  toSettings,
  union,
} from "./settings.js";
