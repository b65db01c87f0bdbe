import { refusal } from "./defaults.js";
import { nextSessionId, type SessionStore } from "./sessions.js";
import type { Call, CallHandler, Fields, Frame } from "./types.js";
import { plainVoice, updateFrame, v2TurnVoice } from "./versions.js";
import { send } from "./wire.js";

export interface Connection {
  protocolVersion: number;
  store: SessionStore;
  defaults: Record<string, CallHandler>;
  request: Call["request"];
}

const usualOptions = [
  { optionId: "allow", name: "Allow", kind: "allow_once" },
  { optionId: "always", name: "Always allow", kind: "allow_always" },
  { optionId: "deny", name: "Deny", kind: "reject_once" },
];

export function textChunk(sessionUpdate: string, text: string): Fields {
  return { sessionUpdate, content: { type: "text", text } };
}

export function createCall(frame: Frame, connection: Connection, signal: AbortSignal): Call {
  const { id, method = "", params = {} } = frame;
  const { protocolVersion, store } = connection;
  const creates = method === "session/new" || method === "session/fork";
  const sessionId = creates ? nextSessionId(store) : String(params.sessionId);
  const isTurn = method === "session/prompt";
  const voice = isTurn && protocolVersion === 2 ? v2TurnVoice(frame, sessionId) : plainVoice(frame);
  let said = "";
  let answered = false;

  function remember() {
    const session = store.get(sessionId);
    if (!session) return;
    session.history.push({ role: "user", text: call.text });
    if (said) session.history.push({ role: "agent", text: said });
    store.set(sessionId, session);
  }

  const call: Call = {
    id,
    method,
    params,
    protocolVersion,
    sessionId,
    session: store.get(sessionId),
    text: promptText(params.prompt),
    signal,
    say(text) {
      said += text;
      call.update(textChunk("agent_message_chunk", text));
    },
    think: (text) => call.update(textChunk("agent_thought_chunk", text)),
    update(update) {
      voice.begin();
      send(updateFrame(sessionId, voice.update(update)));
    },
    notify(name, payload) {
      voice.begin();
      send({ method: name, params: payload as Fields });
    },
    request(...request) {
      voice.begin();
      return connection.request(...request);
    },
    async permission(toolCall, options = usualOptions) {
      const request = { sessionId, ...voice.permission(toolCall), options };
      const { result } = await call.request("session/request_permission", request);
      return (result as { outcome?: { optionId?: string } } | undefined)?.outcome?.optionId ?? "cancelled";
    },
    respond(answer) {
      if (answered) return;
      answered = true;
      if (isTurn && !answer.error) remember();
      voice.answer(answer);
    },
    byDefault() {
      if (answered || id === undefined) return undefined;
      const handler = connection.defaults[method];
      if (!handler) throw refusal(-32601, `Method not found: ${method}`);
      return handler(call);
    },
  };
  return call;
}

function promptText(prompt: unknown): string {
  const blocks: Fields[] = Array.isArray(prompt) ? prompt : [];
  return blocks.flatMap(({ type, text }) => (type === "text" ? [String(text)] : [])).join("\n");
}
