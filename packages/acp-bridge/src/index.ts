export { type BridgeEnd, type BridgeOptions, serveBridge } from "./bridge/serve-bridge.js";
export { type PromptAgentOptions, type PromptTurn, promptAgent } from "./server/prompt-agent.js";
export { type AcpHandlers, type AcpStreams, reserveStdout, serveAcp } from "./server/serve-acp.js";
