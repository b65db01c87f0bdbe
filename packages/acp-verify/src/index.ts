export {
  type AcceptedLoss,
  type Baseline,
  type BaselineEntry,
  type BaselineKey,
  type ReadBaselineOptions,
  readBaseline,
  writeBaseline,
} from "./baseline.js";
export { checkNames } from "./checks/all.js";
export type { RatchetFinding, RatchetFindingKind } from "./ratchet/compare.js";
export { type RatchetOptions, type RatchetResult, ratchet } from "./ratchet/ratchet.js";
export { renderHtml } from "./render/html.js";
export { renderJunit } from "./render/junit.js";
export { renderMarkdown } from "./render/markdown.js";
export { renderTable, type TableOptions } from "./render/table.js";
export { type CheckResult, type CheckStatus, type EngineReport, readReports } from "./report.js";
export { readRecipe } from "./stored/recipe.js";
export { type VerifyOptions, type VerifyProgress, verifyEngines } from "./verify.js";
