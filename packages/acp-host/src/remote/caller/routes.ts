import {
  type AgentEvent,
  type ConnectOptions,
  RollcallError,
  type SessionOptions,
} from "@rollcall/acp-client";
import { fromWire } from "../../link/errors.js";
import type { Service } from "../../link/link.js";
import {
  type CallerCalls,
  endToEndHeaders,
  type HttpMessage,
  type SessionState,
} from "../contract/caller-calls.js";

export interface AgentRoute extends Pick<ConnectOptions, "tap" | "onNoise" | "requests" | "notifications"> {
  onClosed(reason: RollcallError): void;
}

export interface SessionRoute extends Pick<SessionOptions, "onPermission" | "onQuestion"> {
  onState(state: SessionState): void;
}

export interface StreamRoute {
  push(event: AgentEvent): void;
  caughtUp(): Promise<unknown> | undefined;
}

/** Who gets what the worker sends, by the number that we gave it. */
export class Routes {
  readonly agents: Map<number, AgentRoute> = new Map();
  readonly sessions: Map<number, SessionRoute> = new Map();
  readonly streams: Map<number, StreamRoute> = new Map();
  /** The URL on this machine that each forward leads to. */
  readonly forwards: Map<number, string> = new Map();
  #last = 0;

  readonly service: Service<CallerCalls> = {
    "host/beat": () => {},
    "forward/request": ({ forward, ...request }, signal) =>
      passRequest(this.forwards.get(forward), request, signal),
    "agent/frame": ({ agent, entry }) => this.agents.get(agent)?.tap?.(entry),
    "agent/noise": ({ agent, text }) => this.agents.get(agent)?.onNoise?.(text),
    "agent/request": ({ agent, method, params }, signal) =>
      this.agents.get(agent)?.requests?.[method]?.(params, { signal }),
    "agent/notify": ({ agent, method, params }) => this.agents.get(agent)?.notifications?.[method]?.(params),
    "agent/closed": ({ agent, reason }) => this.agents.get(agent)?.onClosed(fromWire(reason)),
    "session/state": ({ session, state }) => this.sessions.get(session)?.onState(state),
    "session/permission": ({ session, request }, signal) =>
      this.sessions.get(session)?.onPermission?.(request, { signal }) ?? "deny",
    "session/question": async ({ session, request }, signal) =>
      (await this.sessions.get(session)?.onQuestion?.(request, { signal })) ?? null,
    "stream/event": ({ stream, event }) => this.streams.get(stream)?.push(event),
    "stream/sync": async ({ stream }) => {
      await this.streams.get(stream)?.caughtUp();
    },
  };

  nextHandle(): number {
    return ++this.#last;
  }
}

/** The host has no say in where a request goes, so it can reach nothing else on this machine. */
async function passRequest(
  url: string | undefined,
  { method, headers, body }: HttpMessage & { method: string },
  signal: AbortSignal,
): Promise<HttpMessage & { status: number }> {
  if (url === undefined) throw new RollcallError("closed", "The forward is closed");
  const sent = body === "" ? undefined : Buffer.from(body, "base64");
  const response = await fetch(url, { method, headers, body: sent, signal, redirect: "manual" });
  return {
    status: response.status,
    headers: endToEndHeaders(Object.fromEntries(response.headers)),
    body: Buffer.from(await response.arrayBuffer()).toString("base64"),
  };
}
