import { mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import {
  type AgentEvent,
  type AgentEventHandler,
  type Attachment,
  type PermissionHandler,
  type Session,
  type Turn,
  TurnError,
  type TurnResult,
} from "@rollcall/acp-client";
import { maskDeltas } from "@rollcall/acp-client/ui";
import { type Masker, maskJson } from "@rollcall/helpers";
import type { Link } from "../../link/link.js";
import { mirrorOf } from "../../link/shapes.js";
import type { CallerCalls, WireAttachment } from "../contract.js";
import { relayQuestions, type ServiceOf, stillOpen, type Worker } from "./agents.js";

/** The events that come in floods, and change none of a session's fields. */
const content = new Set(["text", "thought", "user", "tool"]);

/** Between turns, only a pause tells that a message has ended. */
const messagePauseMs = 1000;

export function sessionService(worker: Worker): ServiceOf<"session" | "turn"> {
  const sessions = new Map<number, Session>();
  const turns = new Map<number, Turn>();

  /** State goes ahead of the event or the answer that follows from it, on the one ordered channel. */
  function mirror(handle: number): void {
    const session = sessions.get(handle);
    if (!session) return;
    const { cwd, replayed, sandboxed } = session;
    const state = { ...mirrorOf(session), cwd, replayed, sandboxed, remote: true };
    worker.caller().tell("session/state", { session: handle, state });
  }

  function listen(handle: number, stream: number | undefined): AgentEventHandler {
    const send = stream === undefined ? undefined : streamEvents(worker.caller(), stream);
    return (event) => {
      if (event.replay || !content.has(event.type)) mirror(handle);
      return send?.(event);
    };
  }

  async function change<Result>(handle: number, act: (session: Session) => Promise<Result>): Promise<Result> {
    try {
      return await act(stillOpen(sessions.get(handle), "session"));
    } finally {
      mirror(handle);
    }
  }

  return {
    async "session/open"(opening) {
      const { session: handle, from, listeners } = opening;
      const agent = stillOpen(worker.agents.get(opening.agent), "agent");
      const listener = listen(handle, listeners.event ? handle : undefined);
      const { onEvent, flush } = maskEvents(worker.masker, listener, messagePauseMs);
      // The policy runs here, beside the files that it judges. Only what it leaves open goes to the caller.
      const onPermission = listeners.permission ? relayPermissions(worker, handle) : undefined;
      const onQuestion = listeners.question ? relayQuestions(worker, handle) : undefined;
      const options = { ...opening.options, onPermission, onQuestion, onEvent };
      sessions.set(handle, await (from ? agent[from.method](from.id, options) : agent.newSession(options)));
      void agent.closed.then(() => sessions.delete(handle));
      flush();
      mirror(handle);
    },
    "session/approve"({ session, approve }) {
      stillOpen(sessions.get(session), "session").approve = approve;
    },
    "session/select": ({ session, method, value }) => change(session, (open) => open[method](value)),
    "session/configure": ({ session, id, value }) => change(session, (open) => open.setConfig(id, value)),
    async "session/close"({ session }) {
      await sessions.get(session)?.close();
      sessions.delete(session);
    },
    "turn/run": ({ session, turn: handle, text, attachments, ...options }) =>
      change(session, (open) =>
        withAttachments(attachments, worker.host().tempDir, (files) => {
          const { onEvent, flush } = maskEvents(worker.masker, listen(session, handle));
          const turn = open.prompt(text, { ...options, attachments: files, onEvent });
          turns.set(handle, turn);
          return maskResult(worker.masker, turn.result)
            .finally(flush)
            .finally(() => turns.delete(handle));
        }),
      ),
    "turn/inject": ({ turn, text }) => turns.get(turn)?.inject(text) ?? false,
    "turn/cancel": ({ turn }) => turns.get(turn)?.cancel(),
  };
}

function relayPermissions({ caller, masker }: Worker, session: number): PermissionHandler {
  return (request, { signal }) =>
    caller().call("session/permission", { session, request: maskJson(request, masker) }, signal);
}

/** Makes the files that came over the wire files again, while `use` runs. It calls `use` at once, so that prompts keep their order. */
async function withAttachments<Result>(
  attachments: readonly WireAttachment[],
  tempDir: () => string,
  use: (attachments: Attachment[]) => Promise<Result>,
): Promise<Result> {
  const folders: string[] = [];
  function unpack(attachment: WireAttachment): Attachment {
    if (attachment.type !== "file") return attachment;
    const folder = mkdtempSync(join(tempDir(), "attachment-"));
    folders.push(folder);
    const path = join(folder, basename(attachment.name));
    writeFileSync(path, attachment.data, "base64");
    return { type: "file", path };
  }
  try {
    return await use(attachments.map(unpack));
  } finally {
    await Promise.allSettled(folders.map((folder) => rm(folder, { recursive: true, force: true })));
  }
}

const windowBytes = 512 * 1024;
/** Small events cost more than their bytes. */
const leastEventBytes = 1024;

/**
 * Sends events, and holds the agent back while the consumer is more than a window behind.
 * Holding the connection itself would stall every other agent on it, and its own cancel.
 */
function streamEvents(caller: Link<CallerCalls>, stream: number): AgentEventHandler {
  let sent = 0;
  let previousWindow: Promise<unknown> | undefined;
  return (event) => {
    sent += Math.max(caller.tell("stream/event", { stream, event }), leastEventBytes);
    if (sent < windowBytes) return undefined;
    sent = 0;
    const behind = previousWindow;
    previousWindow = caller.call("stream/sync", { stream }).catch(() => {});
    return behind;
  };
}

/**
 * The caller does not know this machine's credentials, and would print and store them, so they are hidden here.
 * `flush` sends the end of a message, which was held back because a secret might have followed. With `flushAfterMs`,
 * that also happens once no event has come for so long.
 */
function maskEvents(masker: Masker, send: AgentEventHandler, flushAfterMs?: number) {
  if (masker.isEmpty) return { onEvent: send, flush: () => {} };
  const deltas = maskDeltas(masker);
  // Any of the sends may ask us to wait.
  const sendAll = (events: AgentEvent[]) =>
    events.map((event) => send(maskJson(event, masker))).find(Boolean);
  const flush = () => void sendAll(deltas.end());
  const timer = flushAfterMs === undefined ? undefined : setTimeout(flush, flushAfterMs).unref();
  const onEvent: AgentEventHandler = (event) => {
    timer?.refresh();
    return sendAll(deltas.push(event));
  };
  return { onEvent, flush };
}

async function maskResult(masker: Masker, result: Promise<TurnResult>): Promise<TurnResult> {
  try {
    return maskJson(await result, masker);
  } catch (error) {
    throw error instanceof TurnError ? new TurnError(error, maskJson(error.partial, masker)) : error;
  }
}
