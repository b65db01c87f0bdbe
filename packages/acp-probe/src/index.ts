export { type Inspection, inspectAgent } from "./inspect-agent.js";
export { type CapabilityChange, narrow } from "./narrow.js";
export {
  type ProbeAnswer,
  probeAgent,
  probeAnswerSchema,
  type Reachable,
  type Unreachable,
} from "./probe-agent.js";
