import { createHash } from "node:crypto";
import { type Cost, type SessionUsage, sumCosts } from "@rollcall/acp-client";
import { numberAt } from "@rollcall/helpers";
import type {
  ConversationEvent,
  ConversationStatus,
  ConversationSummary,
  LifecycleEvent,
  LoggedAgentEvent,
  PendingRequest,
  StoredSettings,
} from "../types/events.js";
import { now } from "./file.js";
import type { EndRecord, Header, LogRecord, QueuedRecord, UnknownRecord } from "./records.js";

const titleLength = 80;

/** After any other outcome, an agent may have dropped the prompt, or never have stored the session. */
export function agentKeptTurn(outcome: string): boolean {
  return outcome === "completed" || outcome === "denied" || outcome === "limit";
}

/** Where a conversation stands after the records so far. Only its keys grow with the log. */
export class LogState {
  /** The number of records. */
  seq = 0;
  settings: StoredSettings = {};
  turnCount = 0;
  /** The turns before the last `/clear`, which the agent is not told of again. */
  clearedTurns = 0;
  /** The latest session, once it is known to hold the whole history. */
  sessionId: string | undefined;
  /** Whether the agent of the latest turn was ended in order. */
  released = false;
  /** What the latest session has cost in all, as its agent last reported it. */
  sessionCost: SessionUsage["cost"];
  /** The engine of the latest session. */
  engine: string | undefined;
  /** The latest turn that started. Its outcome is `running` until it has ended. */
  turn: { id: string; outcome: string } | undefined;
  /** The task that runs, or that ended with no prompt since. Its outcome is `running` until it has ended. */
  task: { id: string; outcome: string } | undefined;
  /** The turn of the latest prompt, whether it has started or not. */
  lastPromptId: string | undefined;
  readonly queue: Map<string, QueuedRecord> = new Map();
  readonly pending: Map<string, PendingRequest> = new Map();
  /** Whether it began as a session of the agent's own, whose earlier turns the log does not have. */
  beganInAgent = false;
  readonly #keys = new Map<string, { id: string; textHash: string }>();
  #latestSessionId: string | undefined;
  #resolvedCwd: string | undefined;
  #inCommand = false;
  /** Empty until a turn has ended. Then it holds the sum so far, which may be unknown. */
  #cost: (Cost | undefined)[] = [];
  #title = "";
  #updatedAt = "";

  /** An id for the turn or request that the next record begins. */
  nextId(kind: "turn" | "request"): string {
    return `${kind.charAt(0)}${this.seq + 1}`;
  }

  /** The turn of the prompt that had this key, and whether it had this text. */
  turnWithKey(key: string, text: string): { id: string; hasSameText: boolean } | undefined {
    const found = this.#keys.get(key);
    return found && { id: found.id, hasSameText: found.textHash === hashOf(text) };
  }

  /** Why a new prompt cannot take the place of this turn, if it cannot. */
  whyNotReplaceable(id: string): string | undefined {
    if (id !== this.lastPromptId) return "Only the last turn can be replaced";
    if (this.activity !== "idle") return "The conversation is still at work";
    if (id !== this.turn?.id) return undefined;
    if (this.beganInAgent) return "The history began in the agent's own program, and would be lost";
    return this.clearedTurns === this.turnCount ? "The turn cleared the history" : undefined;
  }

  apply(record: LogRecord | UnknownRecord): void {
    switch (record.type) {
      case "session":
        this.engine = record.engine;
        this.beganInAgent ||= record.via === "native";
        if (record.id !== this.#latestSessionId) this.sessionCost = undefined;
        this.#resolvedCwd ??= record.cwd;
        this.#latestSessionId = record.id;
        this.sessionId = record.via === "new" || record.via === "replay" ? undefined : record.id;
        break;
      case "settings": {
        const { type: _, ...settings } = record;
        this.settings = settings;
        break;
      }
      case "event":
        if (record.event.type === "usage") this.sessionCost = record.event.usage.cost ?? this.sessionCost;
        break;
      case "release":
        this.released = true;
        break;
      case "cleared":
        this.clearedTurns = this.turnCount;
        this.beganInAgent = false;
        this.sessionId = this.#latestSessionId = undefined;
        break;
      case "task": {
        const { type, outcome = "running" } = record.event;
        if (type === "task-started" || type === "task-ended") this.task = { id: record.taskId, outcome };
        break;
      }
      case "queued":
        if (this.task?.outcome !== "running") this.task = undefined;
        this.queue.set(record.id, record);
        this.lastPromptId = record.id;
        if (record.key !== undefined)
          this.#keys.set(record.key, { id: record.id, textHash: hashOf(record.text) });
        if (this.turn && record.replaces === this.turn.id) {
          this.turnCount--;
          this.turn = this.sessionId = this.#latestSessionId = undefined;
        }
        break;
      case "prompt":
        this.turn = { id: record.id ?? this.nextId("turn"), outcome: "running" };
        if (!this.queue.delete(this.turn.id)) this.lastPromptId = this.turn.id;
        if (this.turnCount++ === 0) this.#title = titleOf(record.text);
        this.released = false;
        this.#inCommand = record.command === true;
        this.#updatedAt = record.at;
        break;
      case "end":
        this.#cost = [sumCosts([...this.#cost, costOf(record)])];
        if (agentKeptTurn(record.outcome) && !this.#inCommand) this.sessionId = this.#latestSessionId;
        this.turn &&= { id: this.turn.id, outcome: record.outcome };
        this.#updatedAt = record.at;
        break;
      case "abandoned":
        this.queue.delete(record.id);
        if (this.turn?.id === record.id) this.turn = { id: record.id, outcome: record.outcome };
        break;
      case "request":
        this.pending.set(record.request.id, record.request);
        break;
      case "answer":
        this.pending.delete(record.id);
        break;
      default:
    }
    this.seq++;
  }

  /** What the records say. Whether a process is still at work on it is for the lock to tell. */
  get activity(): "running" | "waiting" | "idle" {
    if (this.pending.size > 0) return "waiting";
    return [this.turn, this.task].some((each) => each?.outcome === "running") || this.queue.size > 0
      ? "running"
      : "idle";
  }

  /** The records that end what a writer left open when it died, and that cancel the `dropped` prompts of its queue. */
  interruptionRecords(dropped: readonly string[] = []): LogRecord[] {
    const at = now();
    const records: LogRecord[] = [...this.pending.keys()].map((id) => ({
      type: "answer",
      at,
      id,
      by: "withdrawn",
    }));
    const outcome = "interrupted";
    if (this.turn?.outcome === "running") records.push({ type: "abandoned", id: this.turn.id, at, outcome });
    const isDropped = new Set(dropped);
    for (const { id, taskId } of this.queue.values())
      if (taskId !== undefined || isDropped.has(id))
        records.push({ type: "abandoned", id, at, outcome: "cancelled" });
    if (this.task?.outcome === "running")
      records.push({ type: "task", taskId: this.task.id, event: { type: "task-ended", outcome } });
    return records;
  }

  /** A host resolves the folder only once the agent has started, which is after the header was written. */
  locate(header: Header): Header {
    return header.forkedFrom === undefined ? { ...header, cwd: this.#resolvedCwd ?? header.cwd } : header;
  }

  /** `pid` is that of the process which has the lock, if any does. */
  status(name: string, pid: number | undefined): ConversationStatus {
    const { seq, turn, task } = this;
    const queue = [...this.queue.values()].map(({ id, at, text, key, needs }) => ({
      id,
      at,
      text,
      key,
      needs,
    }));
    if (pid !== undefined)
      return { name, state: this.activity, pid, seq, turn, task, pending: [...this.pending.values()], queue };
    const [lastTurn, lastTask] = [turn, task].map((each) =>
      each?.outcome === "running" ? { ...each, outcome: "interrupted" } : each,
    );
    return { name, state: "stopped", seq, turn: lastTurn, task: lastTask, pending: [], queue };
  }

  summary(name: string, header: Header): ConversationSummary {
    const { engine, cwd, host, at: createdAt, forkedFrom } = this.locate(header);
    const updatedAt = this.#updatedAt > createdAt ? this.#updatedAt : createdAt;
    const { turnCount } = this;
    return {
      name,
      engine,
      cwd,
      host,
      createdAt,
      updatedAt,
      forkedFrom,
      turnCount,
      cost: this.#cost[0],
      title: this.#title,
    };
  }
}

function hashOf(text: string): string {
  return createHash("sha256").update(text).digest("base64");
}

function costOf({ result }: EndRecord): Cost | undefined {
  return numberAt(result, "cost", "amount") === undefined ? undefined : result?.cost;
}

function titleOf(prompt: string): string {
  const opening = prompt.trimStart().slice(0, titleLength * 4);
  return Array.from(opening.replace(/\s+/g, " ")).slice(0, titleLength).join("").trimEnd();
}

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
    case "prompt": {
      const { at, text, attachments = [], model } = record;
      return { type: "turn-started", at, text, attachments, engine, model };
    }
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
