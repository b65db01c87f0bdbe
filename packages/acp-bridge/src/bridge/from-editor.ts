import {
  type Capabilities,
  type CapabilityName,
  type ConnectOptions,
  capabilityNames,
} from "@rollcall/acp-client";
import { type RelayedAgent, relayAgent } from "@rollcall/acp-client/relay";
import { narrow } from "@rollcall/acp-probe";
import { type Fields, fieldsOf } from "@rollcall/helpers";
import { type Bridge, sendEvent } from "./bridge.js";
import { prepareSession } from "./sandboxed.js";
import { opensSession, SessionSetup } from "./sessions.js";
import { routeLogins } from "./terminal-login.js";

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
  if (setup) await setup.checks.beforeOpening();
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
  const setup = bridge.sessions.setupOf(sessionId);
  for (const text of setup?.checks.beforePrompt(setup.settings) ?? []) {
    sendEvent(bridge, sessionId, { type: "notice", level: "warning", text });
  }
  // Some engines ignore `$/cancel_request`, and would work on with nobody watching.
  signal.addEventListener("abort", () => editorNotification(bridge, "session/cancel", { sessionId }));
  return bridge.sessions.follow(sessionId, agent.prompt(params));
}

/** Where each capability is advertised, under `agentCapabilities`. */
const capabilityPaths: Record<CapabilityName, readonly string[]> = {
  loadSession: ["loadSession"],
  fork: ["sessionCapabilities", "fork"],
  resume: ["sessionCapabilities", "resume"],
  list: ["sessionCapabilities", "list"],
  close: ["sessionCapabilities", "close"],
  delete: ["sessionCapabilities", "delete"],
  promptImage: ["promptCapabilities", "image"],
  promptAudio: ["promptCapabilities", "audio"],
  embeddedContext: ["promptCapabilities", "embeddedContext"],
  mcpHttp: ["mcpCapabilities", "http"],
  mcpSse: ["mcpCapabilities", "sse"],
};

/** Passes `initialize` on, and answers with the engine's own result, narrowed. */
async function relayInitialize(bridge: Bridge, params: unknown): Promise<unknown> {
  const offered = fieldsOf(fieldsOf(params).clientCapabilities);
  bridge.editorSupports = {
    forms: Boolean(fieldsOf(offered.elicitation).form),
    notices: Boolean(fieldsOf(offered.session).notices),
  };
  const agent = await relayAgent(bridge.engine, {
    ...bridge.options,
    initialize: { ...fieldsOf(params), clientCapabilities: withoutBrokenBridges(offered, bridge.options) },
    echoed: () => bridge.echoed === true,
  });
  bridge.agent = agent;

  const narrowed = narrowedCapabilities(bridge, agent);
  let result = fieldsOf(agent.raw);
  for (const name of capabilityNames) {
    if (narrowed[name] === agent.advertised[name]) continue;
    const isMarker = capabilityPaths[name][0] === "sessionCapabilities";
    const value = isMarker ? (narrowed[name] ? {} : undefined) : narrowed[name];
    result = withValue(result, ["agentCapabilities", ...capabilityPaths[name]], value);
  }
  return { ...result, authMethods: routeLogins(result.authMethods) };
}

function withoutBrokenBridges(offered: Fields, { files, terminal, confinement }: ConnectOptions): Fields {
  return {
    ...offered,
    ...(files === false && { fs: { readTextFile: false, writeTextFile: false } }),
    ...((terminal === false || confinement) && { terminal: false }),
  };
}

/** With no declaration there is nothing to narrow, so what the engine advertises stands. */
function narrowedCapabilities({ declared }: Bridge, { advertised, info, raw }: RelayedAgent): Capabilities {
  if (!capabilityNames.some((name) => name in declared)) return advertised;
  const answer = { protocolVersion: 1, agent: info, capabilities: advertised, authMethods: [], raw };
  return narrow(declared, { reachable: true, durationMs: 0, ...answer }).capabilities;
}

function withValue(fields: unknown, [key = "", ...rest]: readonly string[], value: unknown): Fields {
  const object = fieldsOf(fields);
  return { ...object, [key]: rest.length > 0 ? withValue(object[key], rest, value) : value };
}
