import type { AgentDefinition, Fields } from "./types.js";

export function initializeResult(agent: AgentDefinition, protocolVersion: number): Fields {
  const { capabilities = [], authMethods = [], info = { name: "scripted", version: "1.0.0" } } = agent;
  const has = (name: (typeof capabilities & object)[number]) =>
    capabilities === "all" || capabilities.includes(name);
  const marker = (name: Parameters<typeof has>[0]) => (has(name) ? {} : undefined);

  if (protocolVersion === 2) {
    const session = {
      prompt: {
        image: marker("promptImage"),
        audio: marker("promptAudio"),
        embeddedContext: marker("embeddedContext"),
      },
      mcp: { stdio: {}, http: marker("mcpHttp") },
      fork: marker("fork"),
      delete: marker("delete"),
    };
    return { protocolVersion, info, capabilities: { session }, authMethods };
  }

  const agentCapabilities = {
    loadSession: has("loadSession"),
    promptCapabilities: {
      image: has("promptImage"),
      audio: has("promptAudio"),
      embeddedContext: has("embeddedContext"),
    },
    mcpCapabilities: { http: has("mcpHttp"), sse: has("mcpSse") },
    sessionCapabilities: {
      fork: marker("fork"),
      resume: marker("resume"),
      list: marker("list"),
      close: marker("close"),
      delete: marker("delete"),
    },
  };
  return { protocolVersion, agentInfo: info, agentCapabilities, authMethods };
}
