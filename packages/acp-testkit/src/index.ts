export { type AgentCommand, demoAgent } from "./command.js";
export { type ReplayOptions, replayAgent } from "./replay/replay-agent.js";
export type { AgentLaunch } from "./script/journal.js";
export { type ScriptedAgent, scriptedAgent } from "./script/scripted-agent.js";
export type { AgentScript, Step } from "./script/types.js";
export { serveAgent } from "./server/serve.js";
export type { AgentDefinition, Call, Frame, Handler, StoredSession } from "./server/types.js";
