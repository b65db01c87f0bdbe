export { type AgentCommand, demoAgent } from "./command.js";
export { replayAgent } from "./replay/replay-agent.js";
export { type ScriptedAgent, scriptedAgent } from "./script/scripted-agent.js";
export type { AgentScript, Step } from "./script/types.js";
export { serveAgent } from "./server/serve.js";
export type { AgentDefinition, Call, CallHandler, Frame } from "./server/types.js";
