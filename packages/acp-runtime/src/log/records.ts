import { isDeepStrictEqual } from "node:util";
import { fieldNames, schemaOf } from "@rollcall/acp-host/spec/internal";
import * as z from "zod/mini";
import type {
  LifecycleEvent,
  LoggedAgentEvent,
  QueuedPrompt,
  StoredEntry,
  StoredError,
  StoredSettings,
} from "../types/events.js";

/** Raised only for a change that an older reader would misread. New record types and fields need none. */
export const logFormat = 1;

export interface Header {
  type: "conversation";
  format: number;
  engine: string;
  cwd: string;
  host?: string;
  at: string;
  forkedFrom?: string;
}

type EventOf<Type> = Omit<Extract<LifecycleEvent, { type: Type }>, "type">;

export type EndRecord = { type: "end" } & EventOf<"turn-ended">;

/** A prompt that was accepted, with all that is needed to run it after a crash. */
export interface QueuedRecord extends QueuedPrompt {
  type: "queued";
  /** The turn that is forgotten from here on. */
  replaces?: string;
  /** The task that sent it. It is not run without that task. */
  taskId?: string;
  /** Its options that are plain data, such as its policy. */
  options?: Readonly<Record<string, unknown>>;
  /** Set where they differ from the stored ones. */
  settings?: StoredSettings;
}

export type MessageRecord = Extract<StoredEntry, { type: "text" | "thought" }> & { continues?: boolean };

export type LogRecord =
  /** The agent's session for the turns that follow. A fork by replay has none yet. */
  | { type: "session"; engine: string; via: string; id?: string; cwd?: string }
  | ({ type: "settings" } & StoredSettings)
  | QueuedRecord
  | {
      type: "prompt";
      id?: string;
      at: string;
      text: string;
      attachments?: readonly string[];
      command?: boolean;
      model?: string;
    }
  | MessageRecord
  | Exclude<StoredEntry, { type: "text" | "thought" }>
  | { type: "revision"; of: "text" | "thought"; text: string; messageId: string }
  /** An agent's event that has no record of its own. */
  | { type: "event"; event: LoggedAgentEvent }
  | (Extract<LifecycleEvent, { type: "steer" }> & { turnId?: string })
  | Extract<LifecycleEvent, { type: "request" | "answer" | "cleared" }>
  | { type: "task"; taskId: string; event: { type: string; outcome?: string } }
  | EndRecord
  /** Ends a turn that was never sent, or whose process died. */
  | { type: "abandoned"; id: string; at: string; outcome: string; error?: StoredError }
  /** The agent was ended in order, and so had the time to store its session. */
  | { type: "release" };

/** Stands for a record of a later version, which still takes its `seq`. */
export interface UnknownRecord {
  type: "unknown";
  name: string;
}

const text = z.string();
const maybeText = z.optional(text);
const maybeNumber = z.optional(z.number());
const maybeBoolean = z.optional(z.boolean());
const maybeFields = z.optional(z.record(text, z.unknown()));
const message = { text, messageId: maybeText, continues: maybeBoolean };
const error = z.optional(z.looseObject({ code: text, message: text }));

export const headerShape: z.ZodMiniType<Header> = z.object({
  type: z.literal("conversation"),
  format: z.literal(logFormat),
  engine: text,
  cwd: text,
  host: maybeText,
  at: text,
  forkedFrom: maybeText,
});

const toolCall = z.looseObject({
  id: text,
  title: text,
  name: maybeText,
  kind: text,
  status: text,
  input: z.optional(z.unknown()),
  command: maybeText,
  paths: z.array(text),
  diffs: z.array(z.object({ path: text, oldText: maybeText, newText: maybeText, patch: maybeText })),
  output: maybeText,
  exitCode: maybeNumber,
});

const usage = z.object({
  inputTokens: maybeNumber,
  outputTokens: maybeNumber,
  thoughtTokens: maybeNumber,
  cachedReadTokens: maybeNumber,
  cachedWriteTokens: maybeNumber,
  totalTokens: maybeNumber,
  partial: z.optional(z.literal(true)),
});

const settings = {
  ...schemaOf(fieldNames("stored")).shape,
  endpoint: z.optional(z.object({ url: text, api: maybeText, model: maybeText })),
};

const openRequest = { id: text, turnId: maybeText, at: text, expiresAt: maybeText };
const question = z.looseObject({
  id: text,
  text,
  options: z.array(z.looseObject({ id: text, label: text })),
});

/** The fields that our readers rely on are checked. Other events pass as they are. */
const eventsWithFields = [
  "permission",
  "notice",
  "usage",
  "subagent",
  "text",
  "thought",
  "tool",
  "plan",
  "question",
  "revision",
];
const event = z.union([
  z.looseObject({ type: z.literal("permission"), call: toolCall, decision: text, by: text, reason: text }),
  z.looseObject({ type: z.literal("notice"), level: text, text }),
  z.looseObject({
    type: z.literal("subagent"),
    subagent: z.looseObject({ id: text }),
    state: maybeText,
    text: maybeText,
    thought: maybeText,
  }),
  z.looseObject({ type: z.literal("usage"), usage: z.looseObject({}) }),
  z.looseObject({ type: text.check(z.refine((type) => !eventsWithFields.includes(type))) }),
]);

const fieldsByType = {
  session: { engine: text, via: text, id: maybeText, cwd: maybeText },
  settings,
  queued: {
    id: text,
    at: text,
    text,
    key: maybeText,
    replaces: maybeText,
    taskId: maybeText,
    needs: z.optional(z.array(text)),
    options: maybeFields,
    settings: z.optional(z.object(settings)),
  },
  prompt: {
    id: maybeText,
    at: text,
    text,
    attachments: z.optional(z.array(text)),
    command: maybeBoolean,
    model: maybeText,
  },
  text: message,
  thought: message,
  revision: { of: z.enum(["text", "thought"]), text, messageId: text },
  tool: { call: toolCall },
  plan: {
    entries: z.array(z.object({ content: text, status: text, priority: maybeText })),
    markdown: maybeText,
  },
  question: { text, answers: z.optional(z.array(text)) },
  notice: { level: text, text },
  end: {
    at: text,
    outcome: text,
    usage: z.optional(usage),
    error,
    result: maybeFields,
  },
  abandoned: { id: text, at: text, outcome: text, error },
  event: { event },
  task: { taskId: text, event },
  steer: { turnId: maybeText, at: text, text, delivery: text },
  request: {
    request: z.union([
      z.looseObject({
        ...openRequest,
        kind: z.literal("permission"),
        call: toolCall,
        canAlways: z.boolean(),
      }),
      z.object({
        ...openRequest,
        kind: z.literal("question"),
        question: z.looseObject({ kind: text, questions: z.array(question) }),
      }),
    ]),
  },
  answer: { at: text, id: text, by: text, answer: z.optional(z.unknown()) },
  cleared: {},
  release: {},
} satisfies Record<LogRecord["type"], unknown>;

export const recordShapes = new Map(
  Object.entries(fieldsByType).map(([type, fields]) => [type, z.object({ type: text, ...fields })]),
) as ReadonlyMap<string, unknown> as ReadonlyMap<string, z.ZodMiniType<LogRecord>>;

/** Whether two values would be the same after a trip through JSON, in which a key set to `undefined` is lost. */
export function isSameData(first: unknown, second: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify([first])), JSON.parse(JSON.stringify([second])));
}
