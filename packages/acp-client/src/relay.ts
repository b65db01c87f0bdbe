import { relayAgent as startRelay } from "./relay/agent.js";

export type { RelayedAgent } from "./relay/agent.js";
export type { DisguisedQuestion } from "./types/dialect.js";
export type { RelayedTurn } from "./types/relayed-turn.js";

/** @deprecated This subpath keeps working, but gains nothing. Use `@rollcall/acp-bridge`. */
export const relayAgent: typeof startRelay = startRelay;
