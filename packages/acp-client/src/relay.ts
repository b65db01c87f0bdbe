export { type RelayedAgent, relayAgent } from "./relay/agent.js";
export type { RelayedTurn } from "./relay/turn.js";
export type { DisguisedQuestion } from "./types/dialect.js";
