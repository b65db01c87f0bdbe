export type { ProbeAnswer, Reachable, Unreachable } from "./answer.js";
export { probeAnswerSchema } from "./answer-schema.js";
export { type Inspection, inspectAgent } from "./inspect-agent.js";
export { type CapabilityChange, narrow } from "./narrow.js";
export { probeAgent } from "./probe-agent.js";
