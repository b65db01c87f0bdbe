export { chooseEngine, installedEngines, locateEngine } from "./setup/choose-engine.js";
export { loadSetup, type Setup, type SetupOptions } from "./setup/load-setup.js";
export type { KnownEngine } from "./setup/merge-engines.js";
export { openHost } from "./setup/open-host.js";
export { planSession, type SessionPlan, type SessionRequest } from "./setup/plan-session.js";
