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

/** The handlers of one agent, session, turn or forward. Each has those that concern it. */
interface Route
  extends Pick<ConnectOptions, "tap" | "onNoise" | "requests" | "notifications">,
    Pick<SessionOptions, "onPermission" | "onQuestion"> {
  onClosed?(reason: RollcallError): void;
  onState?(state: SessionState): void;
  push?(event: AgentEvent): void;
  caughtUp?(): Promise<unknown> | undefined;
  /** The URL on this machine that a forward leads to. */
  url?: string;
}

/** Who gets what the worker sends, by the number that we gave it. */
export class Routes extends Map<number, Route> {
  #last = 0;

  readonly service: Service<CallerCalls> = {
    "host/beat": () => {},
    "forward/request": ({ forward, ...request }, signal) =>
      passRequest(this.get(forward)?.url, request, signal),
    "agent/frame": ({ agent, entry }) => this.get(agent)?.tap?.(entry),
    "agent/noise": ({ agent, text }) => this.get(agent)?.onNoise?.(text),
    "agent/request": ({ agent, method, params }, signal) =>
      this.get(agent)?.requests?.[method]?.(params, { signal }),
    "agent/notify": ({ agent, method, params }) => this.get(agent)?.notifications?.[method]?.(params),
    "agent/closed": ({ agent, reason }) => this.get(agent)?.onClosed?.(fromWire(reason)),
    "session/state": ({ session, state }) => this.get(session)?.onState?.(state),
    "session/permission": ({ session, request }, signal) =>
      this.get(session)?.onPermission?.(request, { signal }) ?? "deny",
    "question/ask": async ({ asker, request }, signal) =>
      (await this.get(asker)?.onQuestion?.(request, { signal })) ?? null,
    "stream/event": ({ stream, event }) => this.get(stream)?.push?.(event),
    "stream/sync": async ({ stream }) => void (await this.get(stream)?.caughtUp?.()),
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
