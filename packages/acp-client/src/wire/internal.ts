// Like `/internal`, this is no part of the public API. It stands apart because it loads the schemas and most of the
// client, which the command would otherwise have to load before it starts an agent.

export { readTerminalLogin } from "../protocol/shared.js";
export { readOpenedSession } from "./session-results.js";
