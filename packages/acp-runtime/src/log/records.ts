import type { TurnUsage } from "@rollcall/acp-client";
import { sandboxSchema } from "@rollcall/engine-profiles/internal";
import * as z from "zod/mini";
import type { StoredEntry, StoredSettings } from "../types/stored.js";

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

export interface EndRecord {
  type: "end";
  at: string;
  outcome: string;
  usage?: TurnUsage;
  error?: { code: string; message: string };
}

export type LogRecord =
  /** The agent's session for the turns that follow. A fork by replay has none yet. */
  | { type: "session"; engine: string; via: string; id?: string }
  | ({ type: "settings" } & StoredSettings)
  | { type: "prompt"; at: string; text: string; attachments?: readonly string[]; command?: boolean }
  | StoredEntry
  | { type: "revision"; of: "text" | "thought"; text: string; messageId: string }
  | EndRecord
  /** The agent was ended in order, and so had the time to store its session. */
  | { type: "release" };

const text = z.string();
const maybeText = z.optional(text);
const maybeNumber = z.optional(z.number());
const message = { text, messageId: maybeText };

export const headerShape: z.ZodMiniType<Header> = z.object({
  type: z.literal("conversation"),
  format: z.literal(logFormat),
  engine: text,
  cwd: text,
  host: maybeText,
  at: text,
  forkedFrom: maybeText,
});

const toolCall = z.object({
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
});

const fieldsByType = {
  session: { engine: text, via: text, id: maybeText },
  settings: {
    model: maybeText,
    mode: maybeText,
    effort: maybeText,
    instructions: maybeText,
    endpoint: z.optional(z.object({ url: text, api: maybeText, model: maybeText })),
    sandbox: z.optional(sandboxSchema()),
  },
  prompt: { at: text, text, attachments: z.optional(z.array(text)), command: z.optional(z.boolean()) },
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
    error: z.optional(z.object({ code: text, message: text })),
  },
  release: {},
} satisfies Record<LogRecord["type"], unknown>;

export const recordShapes = new Map(
  Object.entries(fieldsByType).map(([type, fields]) => [type, z.object({ type: text, ...fields })]),
) as ReadonlyMap<string, unknown> as ReadonlyMap<string, z.ZodMiniType<LogRecord>>;
