import type { Header, LogRecord, UnknownRecord } from "../log/records.js";
import type { LogState } from "../log/state.js";
import type { ConversationEvent, LifecycleEvent, LoggedAgentEvent } from "../types/events.js";

/** Applies a record to the state, and gives its event. Every record is one event, so `seq` is its place in the log. */
export function toEvent(
  state: LogState,
  record: LogRecord | UnknownRecord,
  header: Header,
): ConversationEvent {
  state.apply(record);
  const turnId = record.type === "queued" || record.type === "abandoned" ? record.id : state.turn?.id;
  return { seq: state.seq, turnId, ...bodyOf(record, state.engine ?? header.engine) };
}

function bodyOf(record: LogRecord | UnknownRecord, engine: string): LifecycleEvent | LoggedAgentEvent {
  switch (record.type) {
    case "queued": {
      const { at, text, key, replaces, needs } = record;
      return { type: "turn-queued", at, text, key, replaces, needs };
    }
    case "prompt":
      return {
        type: "turn-started",
        at: record.at,
        text: record.text,
        attachments: record.attachments ?? [],
        engine,
        model: record.model,
      };
    case "end":
      return { ...record, type: "turn-ended" };
    case "abandoned":
      return { type: "turn-ended", at: record.at, outcome: record.outcome, error: record.error };
    case "question": {
      const request = { kind: "question", questions: [{ id: "answer", text: record.text, options: [] }] };
      return { type: "question", request, answers: record.answers && { answer: record.answers } };
    }
    case "task":
      return { ...record.event, taskId: record.taskId } as LifecycleEvent;
    case "event":
      return record.event;
    case "session":
    case "settings":
    case "release":
      return { type: "other", name: record.type };
    case "unknown":
      return { type: "other", name: record.name };
    default:
      return record;
  }
}
