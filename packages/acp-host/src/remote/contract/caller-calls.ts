import type {
  AgentEvent,
  Answers,
  PermissionDecision,
  PermissionRequest,
  QuestionRequest,
  Session,
  Tap,
} from "@rollcall/acp-client";
import * as z from "zod/mini";
import { type WireError, wireError } from "../../link/errors.js";
import type { Contract } from "../../link/link.js";
import { maybe, nothing, passedOn, type SessionMirror, strings } from "../../link/shapes.js";

export type SessionState = SessionMirror & Pick<Session, "cwd" | "replayed" | "sandboxed" | "remote">;

/** An HTTP request or response. The body is in base64. */
export interface HttpMessage {
  headers: Record<string, string>;
  body: string;
}

const ofOneHop = /^(host|connection|keep-alive|upgrade|expect|transfer-encoding|content-(length|encoding))$/;

/** Leaves out the headers that describe one connection, since a forwarded message travels over two. */
export function endToEndHeaders(headers: Readonly<Record<string, unknown>>): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !ofOneHop.test(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

/** What the worker sends to its caller. A `stream` is the number of a turn, or of a session between turns. */
export interface CallerCalls {
  "host/beat": [object, void];
  "forward/request": [HttpMessage & { forward: number; method: string }, HttpMessage & { status: number }];
  "agent/frame": [{ agent: number; entry: Parameters<Tap>[0] }, void];
  "agent/noise": [{ agent: number; text: string }, void];
  "agent/request": [{ agent: number; method: string; params?: unknown }, unknown];
  "agent/notify": [{ agent: number; method: string; params?: unknown }, void];
  "agent/closed": [{ agent: number; reason: WireError }, void];
  "session/state": [{ session: number; state: SessionState }, void];
  "session/permission": [{ session: number; request: PermissionRequest }, PermissionDecision];
  /** The `asker` is a session, or an agent for a form that belongs to no session. */
  "question/ask": [{ asker: number; request: QuestionRequest }, Answers | null];
  "stream/event": [{ stream: number; event: AgentEvent }, void];
  /** Answered once the consumer has taken every event before it. */
  "stream/sync": [{ stream: number }, void];
}

const handle = z.number();
const http = { headers: z.record(z.string(), z.string()), body: z.string() };
const anything = z.unknown();
const raw = z.object({ agent: handle, method: z.string(), params: maybe(anything) });

export const callerContract: Contract<CallerCalls> = {
  "host/beat": [z.object({}), nothing],
  "forward/request": [
    z.object({ ...http, forward: handle, method: z.string() }),
    z.object({ ...http, status: z.number() }),
  ],
  "agent/frame": [z.object({ agent: handle, entry: passedOn<Parameters<Tap>[0]>() }), nothing],
  "agent/noise": [z.object({ agent: handle, text: z.string() }), nothing],
  "agent/request": [raw, anything],
  "agent/notify": [raw, nothing],
  "agent/closed": [z.object({ agent: handle, reason: wireError }), nothing],
  "session/state": [z.object({ session: handle, state: passedOn<SessionState>() }), nothing],
  "session/permission": [
    z.object({ session: handle, request: passedOn<PermissionRequest>() }),
    z.enum(["allow", "always", "deny"]),
  ],
  "question/ask": [
    z.object({ asker: handle, request: passedOn<QuestionRequest>() }),
    z.nullable(z.record(z.string(), z.union([z.string(), strings]))),
  ],
  "stream/event": [z.object({ stream: handle, event: passedOn<AgentEvent>() }), nothing],
  "stream/sync": [z.object({ stream: handle }), nothing],
};
