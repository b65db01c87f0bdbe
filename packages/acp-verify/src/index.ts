export { checkNames } from "./checks/all.js";
export type { CheckResult, CheckStatus, EngineReport } from "./report.js";
export type { VerifyOptions, VerifyProgress } from "./verify/options.js";
export { verifyEngine } from "./verify/verify-engine.js";
export { type VerifyEnginesOptions, verifyEngines } from "./verify/verify-engines.js";
