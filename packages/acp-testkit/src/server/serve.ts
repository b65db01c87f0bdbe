import { type Connection, createCall } from "./call.js";
import { defaultHandlers } from "./defaults.js";
import { sessionStore } from "./sessions.js";
import type { AgentDefinition, Call, CallHandler, Fields, Frame } from "./types.js";
import { exit, readFrames, send } from "./wire.js";

const echo: CallHandler = (call) => call.say(call.text);

/** Makes this process an agent, until its stdin ends. */
export function serveAgent(agent: AgentDefinition = {}): void {
  readFrames(createDispatcher(agent));
  process.stdin.on("end", () => void exit(0));
}

export function createDispatcher(
  agent: AgentDefinition,
  onCall?: (call: Call) => void,
): (frame: Frame) => void {
  const handlers: Record<string, CallHandler> = { "session/prompt": echo, ...agent.on };
  const awaited = new Map<Frame["id"], (response: Frame) => void>();
  const running = new Map<Call, AbortController>();
  const store = sessionStore(agent.stateDir);
  let nextId = 0;

  const connection: Connection = {
    protocolVersion: 1,
    store,
    defaults: defaultHandlers(agent, store),
    request: (method, params, { id = nextId++ } = {}) =>
      new Promise((resolve) => {
        awaited.set(id, resolve);
        send({ id, method, params: params as Fields });
      }),
  };

  async function handle(frame: Frame) {
    const controller = new AbortController();
    const call = createCall(frame, connection, controller.signal);
    running.set(call, controller);
    onCall?.(call);
    try {
      const handler = handlers[call.method];
      call.respond({ result: (handler && (await handler(call))) ?? call.byDefault() });
    } catch (error) {
      const stopped = controller.signal.aborted && call.method === "session/prompt";
      call.respond(stopped ? { result: { stopReason: "cancelled" } } : { error: toRpcError(error) });
    }
    running.delete(call);
  }

  return (frame) => {
    if (frame.method === undefined) return awaited.get(frame.id)?.(frame);
    if (frame.method === "initialize") {
      connection.protocolVersion = frame.params?.protocolVersion === 2 ? (agent.protocolVersion ?? 1) : 1;
    }
    for (const [call, controller] of running) if (cancels(frame, call)) controller.abort();
    void handle(frame);
  };
}

function cancels({ method, params }: Frame, call: Call): boolean {
  if (method === "$/cancel_request") return params?.requestId === call.id;
  const endsTurns = method === "session/cancel" || method === "session/close";
  return endsTurns && call.method === "session/prompt" && params?.sessionId === call.sessionId;
}

function toRpcError(thrown: unknown): Frame["error"] {
  const { code, message, data } = Object(thrown) as Fields;
  return { code: typeof code === "number" ? code : -32603, message: String(message ?? thrown), data };
}
