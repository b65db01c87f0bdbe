import type {
  Agent,
  Approve,
  Attachment,
  SessionOptions,
  SessionSummary,
  TurnResult,
} from "@rollcall/acp-client";
import { type ProbeAnswer, probeAnswerSchema } from "@rollcall/acp-probe";
import * as z from "zod/mini";
import type { HostInfo } from "../../host.js";
import { type WireError, wireError } from "../../link/errors.js";
import type { Contract } from "../../link/link.js";
import { approve, maybe, nothing, passedOn, strings } from "../../link/shapes.js";
import type { Diagnosis } from "../../setup/doctor/diagnosis.js";
import { fieldNames, schemaOf } from "../../spec/agent-spec.js";
import { type Launch, launch } from "./launch.js";

/** Goes up with any change to either side's calls that an older peer would misread. */
export const contractVersion = 4;

export type AgentFacts = Pick<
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

export interface Prompting {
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
const flag = z.boolean();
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
