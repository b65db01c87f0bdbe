// What a caller and the worker on its host say to each other.

import type {
  Agent,
  AgentEvent,
  Answers,
  Approve,
  Attachment,
  PermissionDecision,
  PermissionRequest,
  QuestionRequest,
  Session,
  SessionOptions,
  SessionSummary,
  Tap,
  TurnResult,
} from "@rollcall/acp-client";
import { type ProbeAnswer, probeAnswerSchema } from "@rollcall/acp-probe";
import type { EngineDefinition, EngineOptions } from "@rollcall/engine-profiles";
import { engineFields } from "@rollcall/engine-profiles/internal";
import * as z from "zod/mini";
import type { HostInfo } from "../host.js";
import { type Contract, type WireError, wireError } from "../link/link.js";
import {
  approve,
  maybe,
  nothing,
  passedOn,
  type SessionMirror,
  strings,
  type WireEnv,
} from "../link/shapes.js";
import type { Diagnosis } from "../setup/diagnose.js";
import { fieldNames, schemaOf } from "../spec/agent-spec.js";

type Callbacks = "tap" | "onNoise" | "onQuestion" | "requests" | "notifications" | "signal";

type WireOptions = Omit<EngineOptions, Callbacks | "spawn" | "stateDir" | "files" | "env"> & {
  files?: boolean;
  env?: WireEnv;
};

/** A profile that is data alone. Hooks cannot travel. */
type WireDefinition = Omit<EngineDefinition, "id" | "dialect" | "launch" | "takes" | "env"> & {
  env?: WireEnv;
};

/** What to start: the host's own engine of this `id`, or else the `definition`. */
export interface Launch {
  /** The number that the caller has given the agent. */
  agent: number;
  /** The caller's callbacks, so that the worker relays only what someone listens to. */
  listeners: Record<"tap" | "noise" | "question", boolean> &
    Record<"requests" | "notifications", readonly string[]>;
  id?: string;
  definition?: WireDefinition;
  options: WireOptions;
}

const flag = z.boolean();
const { command, label, ...others } = engineFields();
const data = z.omit(z.object(others), { id: true, dialect: true, launch: true, takes: true, recipe: true });
const env = z.record(z.string(), z.nullable(z.string()));

/** Strict, so that an option that this worker would not apply is refused. */
export const launch: z.ZodMiniType<Launch> = z.strictObject({
  agent: z.number(),
  listeners: z.object({ tap: flag, noise: flag, question: flag, requests: strings, notifications: strings }),
  id: maybe(z.string()),
  definition: maybe(z.extend(z.partial(z.extend(data, { label, env })), { command })),
  options: z.strictObject({
    ...schemaOf(fieldNames("launch")).shape,
    label: maybe(label),
    clientInfo: maybe(z.object({ name: z.string(), version: z.string() })),
    maxFrameBytes: maybe(z.number()),
    denyRead: maybe(z.array(z.string())),
    files: maybe(flag),
    terminal: maybe(flag),
  }),
});

/** Goes up with any change to either side's calls that an older peer would misread. */
export const contractVersion = 4;

type AgentFacts = Pick<
  Agent,
  "info" | "protocolVersion" | "advertised" | "capabilities" | "features" | "authMethods" | "raw" | "pid"
>;

/** A file travels with its content, since the worker cannot read ours. */
export type WireAttachment =
  Exclude<Attachment, { type: "file" }> | { type: "file"; name: string; data: string };

export interface Opening {
  agent: number;
  session: number;
  from?: { method: "loadSession" | "resumeSession" | "forkSession"; id: string };
  options: Omit<SessionOptions, "onPermission" | "onQuestion" | "onEvent">;
  listeners: { permission: boolean; question: boolean; event: boolean };
}

interface Prompting {
  session: number;
  turn: number;
  text: string;
  attachments: readonly WireAttachment[];
  collect?: boolean;
  outputSchema?: SessionOptions["outputSchema"];
}

/** `abort` fires the signal that the agent was connected with. */
export type Ending = "close" | "kill" | "abort";

type Raw = { agent: number; method: string; params?: unknown };

/** The caller numbers agents, sessions and turns, so that it can route what comes before an answer. */
export interface WorkerCalls {
  /** The first call. It never changes, so that any two versions can tell that they differ. */
  "host/version": [object, { contract: number }];
  "host/start": [
    { config?: string | false; plugins?: readonly string[]; silenceMs: number },
    Omit<HostInfo, "problems"> & { problems: WireError[] },
  ];
  "host/beat": [object, void];
  "plugin/call": [{ plugin: string; method: string; input?: unknown }, { output?: unknown }];
  /** Listens on the worker's loopback, and passes each HTTP request to the caller. */
  "forward/open": [{ forward: number }, { port: number }];
  "forward/close": [{ forward: number }, void];
  "engine/probe": [Launch, ProbeAnswer];
  "engine/diagnose": [Launch, Diagnosis];
  "agent/connect": [Launch, AgentFacts];
  "agent/list": [{ agent: number; cwd?: string }, SessionSummary[]];
  "agent/delete": [{ agent: number; id: string }, void];
  "agent/authenticate": [{ agent: number; methodId: string }, void];
  "agent/logout": [{ agent: number }, void];
  "agent/request": [Raw, unknown];
  "agent/notify": [Raw, void];
  "agent/end": [{ agent: number; how: Ending }, void];
  "session/open": [Opening, void];
  "session/approve": [{ session: number; approve: Approve }, void];
  "session/select": [{ session: number; method: "setModel" | "setMode" | "setEffort"; value: string }, void];
  "session/configure": [{ session: number; id: string; value: string | boolean }, void];
  "session/close": [{ session: number }, void];
  "turn/run": [Prompting, TurnResult];
  "turn/cancel": [{ turn: number }, void];
  "turn/inject": [{ turn: number; text: string }, boolean];
}

const text = z.string();
const handle = z.number();
const anything = z.unknown();
const agent = { agent: handle };
const session = { session: handle };
const raw = z.object({ ...agent, method: text, params: maybe(anything) });
const configValue = z.union([text, flag]);

const hostInfo = z.object({
  hostname: text,
  platform: text,
  node: text,
  engines: z.array(z.object({ id: text, label: text, takesApiKey: flag })),
  problems: z.array(wireError),
});

/** Strict, so that an option that this worker would not apply is refused. */
export const sessionOptions: z.ZodMiniType<Opening["options"]> = z.strictObject({
  ...schemaOf(["cwd", ...fieldNames("session")]).shape,
  costSoFar: maybe(z.object({ amount: z.number(), currency: text })),
});

const opening = z.object({
  ...agent,
  ...session,
  from: maybe(z.object({ method: z.enum(["loadSession", "resumeSession", "forkSession"]), id: text })),
  options: sessionOptions,
  listeners: z.object({ permission: flag, question: flag, event: flag }),
});

const attachment = z.union([
  z.object({ type: z.literal("file"), name: text, data: text }),
  z.object({ type: z.enum(["image", "audio"]), data: text, mimeType: text }),
  z.object({ type: z.literal("resource"), uri: text, text, mimeType: maybe(text) }),
  z.object({ type: z.literal("link"), uri: text, name: maybe(text) }),
]);

export const workerContract: Contract<WorkerCalls> = {
  "host/version": [z.object({}), z.object({ contract: z.number() })],
  "host/start": [
    z.object({
      config: maybe(z.union([text, z.literal(false)])),
      plugins: maybe(strings),
      silenceMs: z.number(),
    }),
    hostInfo,
  ],
  "host/beat": [z.object({}), nothing],
  "plugin/call": [
    z.object({ plugin: text, method: text, input: maybe(anything) }),
    z.object({ output: maybe(anything) }),
  ],
  "forward/open": [z.object({ forward: handle }), z.object({ port: z.number() })],
  "forward/close": [z.object({ forward: handle }), nothing],
  "engine/probe": [launch, probeAnswerSchema],
  "engine/diagnose": [launch, passedOn<Diagnosis>()],
  "agent/connect": [launch, passedOn<AgentFacts>()],
  "agent/list": [z.object({ ...agent, cwd: maybe(text) }), z.array(passedOn<SessionSummary>())],
  "agent/delete": [z.object({ ...agent, id: text }), nothing],
  "agent/authenticate": [z.object({ ...agent, methodId: text }), nothing],
  "agent/logout": [z.object(agent), nothing],
  "agent/request": [raw, anything],
  "agent/notify": [raw, nothing],
  "agent/end": [z.object({ ...agent, how: z.enum(["close", "kill", "abort"]) }), nothing],
  "session/open": [opening, nothing],
  "session/approve": [z.object({ ...session, approve }), nothing],
  "session/select": [
    z.object({ ...session, method: z.enum(["setModel", "setMode", "setEffort"]), value: text }),
    nothing,
  ],
  "session/configure": [z.object({ ...session, id: text, value: configValue }), nothing],
  "session/close": [z.object(session), nothing],
  "turn/run": [
    z.strictObject({
      ...session,
      turn: handle,
      text,
      attachments: z.array(attachment),
      collect: maybe(flag),
      outputSchema: maybe(z.record(text, anything)),
    }),
    passedOn<TurnResult>(),
  ],
  "turn/cancel": [z.object({ turn: handle }), nothing],
  "turn/inject": [z.object({ turn: handle, text: z.string() }), z.boolean()],
};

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
  "agent/request": [Raw, unknown];
  "agent/notify": [Raw, void];
  "agent/closed": [{ agent: number; reason: WireError }, void];
  "session/state": [{ session: number; state: SessionState }, void];
  "session/permission": [{ session: number; request: PermissionRequest }, PermissionDecision];
  /** The `asker` is a session, or an agent for a form that belongs to no session. */
  "question/ask": [{ asker: number; request: QuestionRequest }, Answers | null];
  "stream/event": [{ stream: number; event: AgentEvent }, void];
  /** Answered once the consumer has taken every event before it. */
  "stream/sync": [{ stream: number }, void];
}

const http = { headers: z.record(z.string(), z.string()), body: z.string() };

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
