export { type RelayedAgent, type RelayedTurn, relayAgent } from "./relay/agent.js";
export type { DisguisedQuestion } from "./types/dialect.js";
