import { mkdtempSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { basename, join } from "node:path";
import type { AgentEventHandler, Attachment, Session, SessionOptions, Turn } from "@rollcall/acp-client";
import { maskJson } from "@rollcall/helpers";
import { mirrorOf } from "../../link/shapes.js";
import type { Opening, WireAttachment } from "../contract/worker-calls.js";
import { maskEvents, maskResult, streamEvents } from "./event-stream.js";
import { type ServiceOf, stillOpen, type Worker } from "./worker.js";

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
      const options = { ...opening.options, ...askers(worker, opening), onEvent };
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
          const turn = open.prompt(text, {
            ...options,
            attachments: files,
            onEvent,
          });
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

/** The policy runs here, beside the files that it judges. Only what it leaves open goes to the caller. */
function askers(worker: Worker, { session, listeners }: Opening): SessionOptions {
  const caller = worker.caller();
  return {
    onPermission: listeners.permission
      ? (request, { signal }) =>
          caller.call("session/permission", { session, request: maskJson(request, worker.masker) }, signal)
      : undefined,
    onQuestion: listeners.question
      ? async (request, { signal }) =>
          (await caller.call(
            "session/question",
            { session, request: maskJson(request, worker.masker) },
            signal,
          )) ?? undefined
      : undefined,
  };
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
