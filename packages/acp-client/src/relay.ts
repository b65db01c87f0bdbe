export { type RelayedAgent, relayAgent } from "./relay/agent.js";
export type { DisguisedQuestion } from "./types/dialect.js";
export type { RelayedTurn } from "./types/relayed-turn.js";
