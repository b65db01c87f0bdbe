import type { RelayedAgent } from "@rollcall/acp-client/relay";
import { fieldsOf } from "@rollcall/helpers";
import type { Bridge } from "./bridge.js";
import { sendEvent } from "./editor-updates.js";
import { relayInitialize } from "./handshake.js";
import { prepareSession } from "./sandboxed.js";
import { opensSession, SessionSetup } from "./sessions.js";

export async function editorRequest(
  bridge: Bridge,
  method: string,
  params: unknown,
  signal: AbortSignal,
): Promise<unknown> {
  const { agent, engine, sessions } = bridge;
  if (method === "initialize") return relayInitialize(bridge, params);
  if (method === "session/prompt" && agent) return prompt(bridge, agent, params, signal);
  // Closing a session cancels its turn, which may then be empty.
  if (method === "session/close") sessions.cancel(fieldsOf(params).sessionId);
  const setup = opensSession(method) ? new SessionSetup(bridge.options, params) : undefined;
  if (setup) await setup.beforeOpening();
  if (bridge.sandbox && opensSession(method)) await prepareSession(bridge.sandbox, params);
  const result = await (agent ?? engine).request(method, params, { signal });
  sessions.record(method, params, result, setup);
  return result;
}

export function editorNotification(bridge: Bridge, method: string, params: unknown): void {
  bridge.engine.notify(method, params);
  if (method === "session/cancel") bridge.sessions.cancel(fieldsOf(params).sessionId);
}

function prompt(bridge: Bridge, agent: RelayedAgent, params: unknown, signal: AbortSignal): Promise<unknown> {
  signal.throwIfAborted();
  const { sessionId } = fieldsOf(params);
  for (const text of bridge.sessions.setupOf(sessionId)?.beforePrompt() ?? []) {
    sendEvent(bridge, sessionId, { type: "notice", level: "warning", text });
  }
  // Some engines ignore `$/cancel_request`, and would work on with nobody watching.
  signal.addEventListener("abort", () => editorNotification(bridge, "session/cancel", { sessionId }));
  return bridge.sessions.follow(sessionId, agent.prompt(params));
}
