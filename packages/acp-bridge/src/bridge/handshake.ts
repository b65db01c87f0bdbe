import {
  type Capabilities,
  type CapabilityName,
  type ConnectOptions,
  capabilityNames,
} from "@rollcall/acp-client";
import { type RelayedAgent, relayAgent } from "@rollcall/acp-client/relay";
import { narrow } from "@rollcall/acp-probe";
import { type Fields, fieldsOf } from "@rollcall/helpers";
import type { Bridge } from "./bridge.js";
import { routeLogins } from "./terminal-login.js";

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
export async function relayInitialize(bridge: Bridge, params: unknown): Promise<unknown> {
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
