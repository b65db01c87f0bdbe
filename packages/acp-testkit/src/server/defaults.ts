import type { SessionStore } from "./sessions.js";
import type { AgentDefinition, Call, CallHandler, Fields, StoredSession } from "./types.js";

export function refusal(code: number, message: string): Error {
  return Object.assign(new Error(message), { code });
}

/** What a well-behaved agent answers to each method. */
export function defaultHandlers(agent: AgentDefinition, store: SessionStore): Record<string, CallHandler> {
  function stored(id: unknown): StoredSession {
    const session = store.get(String(id));
    if (!session) throw refusal(-32002, `Resource not found: session ${String(id)}`);
    return session;
  }

  function describe(call: Call, session: StoredSession) {
    const options = configOptions(agent, session.settings, call.protocolVersion);
    return options.length > 0 ? { configOptions: options } : {};
  }

  function create(call: Call, from: Pick<StoredSession, "history" | "settings">) {
    const session = { ...structuredClone(from), id: call.sessionId, cwd: String(call.params.cwd) };
    store.set(session.id, session);
    return { sessionId: session.id, ...describe(call, session) };
  }

  function reopen(call: Call, replay: boolean) {
    const session = stored(call.sessionId);
    for (const [index, { role, text }] of (replay ? session.history : []).entries()) {
      const messageId = `history-${index}`;
      call.update({ sessionUpdate: `${role}_message_chunk`, messageId, content: { type: "text", text } });
    }
    return describe(call, session);
  }

  function choose({ session }: Call, setting: unknown, value: unknown) {
    if (!session) return {};
    session.settings[String(setting)] = value;
    store.set(session.id, session);
    return {};
  }

  return {
    initialize: (call) => initializeResult(agent, call.protocolVersion),
    authenticate: () => ({}),
    logout: () => ({}),
    "auth/login": () => ({}),
    "auth/logout": () => ({}),
    "session/new": (call) => create(call, { history: [], settings: initialSettings(agent) }),
    "session/fork": (call) => create(call, stored(call.params.sessionId)),
    "session/load": (call) => reopen(call, true),
    "session/resume": (call) => reopen(call, Boolean(call.params.replayFrom)),
    "session/list": ({ params }) => ({
      sessions: [...store.values()]
        .filter(({ cwd }) => cwd === (params.cwd ?? cwd))
        .map(({ id, cwd }) => ({ sessionId: id, cwd })),
    }),
    "session/close": () => ({}),
    "session/delete": (call) => {
      store.delete(call.sessionId);
      return {};
    },
    "session/set_mode": (call) => choose(call, "mode", call.params.modeId),
    "session/set_model": (call) => choose(call, "model", call.params.modelId),
    "session/set_config_option": (call) => {
      choose(call, call.params.configId, call.params.value);
      return { configOptions: configOptions(agent, call.session?.settings ?? {}, call.protocolVersion) };
    },
    "session/prompt": (call) => ({ stopReason: call.signal.aborted ? "cancelled" : "end_turn" }),
  };
}

function initializeResult(agent: AgentDefinition, protocolVersion: number): Fields {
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

const settings = [
  { id: "model", name: "Model", category: "model", field: "models" },
  { id: "mode", name: "Mode", category: "mode", field: "modes" },
  { id: "effort", name: "Effort", category: "thought_level", field: "efforts" },
] as const;

function initialSettings(agent: AgentDefinition): Fields {
  return Object.fromEntries(settings.map(({ id, field }) => [id, agent[field]?.[0]]));
}

function configOptions(agent: AgentDefinition, current: Fields, protocolVersion: number): Fields[] {
  return settings
    .filter(({ field }) => agent[field])
    .map(({ id, name, category, field }) => ({
      [protocolVersion === 2 ? "configId" : "id"]: id,
      type: "select",
      name,
      category,
      currentValue: current[id],
      options: agent[field]?.map((value) => ({ value, name: value })),
    }));
}
