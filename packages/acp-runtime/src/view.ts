// This file imports types only, so that its build runs in a browser as it is.
import type {
  Answers,
  Cost,
  QuestionRequest,
  SessionUsage,
  Subagent,
  ToolCall,
  TurnUsage,
} from "@rollcall/acp-client";
import type {
  ConversationEvent,
  PendingRequest,
  QueuedPrompt,
  StoredEntry,
  StoredError,
} from "./types/events.js";

export interface SubagentView extends Subagent {
  state: string;
  text: string;
}

export interface TurnView {
  id: string;
  prompt: string;
  /** The prompt's, if it had one. */
  key?: string;
  /** Both are absent if it was cancelled or failed before it was sent. */
  startedAt?: string;
  engine?: string;
  attachments: readonly string[];
  /** About the agent's start, such as a warning that it lacks some of its history. */
  notices: readonly { level: string; text: string }[];
  /** Draw a call by `callStatus`, since its own `status` is only what the agent last said. */
  entries: readonly StoredEntry[];
  denied: readonly ToolCall[];
  /** Their tool calls are among the entries, marked with `call.subagent`. */
  subagents: readonly SubagentView[];
  /** `running` until it ends. */
  outcome: string;
  usage?: TurnUsage;
  cost?: Cost;
  error?: StoredError;
}

/** What a page shows. It is plain data, so it can be sent as JSON and folded further there. */
export interface ConversationView {
  /** Of the latest event in it. Give it to `events` as `after` to go on. */
  seq: number;
  state: "running" | "waiting" | "idle";
  turns: readonly TurnView[];
  queue: readonly QueuedPrompt[];
  pending: readonly PendingRequest[];
  /** The context's use and the cost, as last reported. */
  usage: SessionUsage;
}

export const emptyView: ConversationView = {
  seq: 0,
  state: "idle",
  turns: [],
  queue: [],
  pending: [],
  usage: {},
};

/**
 * Gives the view after these events, and leaves the old one as it was. Events that it has seen are skipped.
 * Each call copies the lists that it changes, so give a long history as one array.
 */
export function reduceView(
  view: ConversationView,
  events: ConversationEvent | readonly ConversationEvent[],
): ConversationView {
  const draft = new ViewDraft(view);
  for (const event of [events].flat()) draft.apply(event);
  return draft.finish();
}

/**
 * What became of a call: `denied`, `cancelled` or `interrupted` if its turn ended before it did, or else its own status.
 * An agent reports a denied call as failed, and says no more once it is stopped.
 */
export function callStatus(turn: Pick<TurnView, "denied" | "outcome">, call: ToolCall): string {
  if (turn.denied.some(({ id }) => id === call.id)) return "denied";
  if (call.status !== "pending" && call.status !== "in_progress") return call.status;
  if (turn.outcome === "cancelled") return "cancelled";
  // After any other end the agent lives on, and the call may go on in the background.
  return turn.outcome === "interrupted" || turn.outcome === "failed" ? "interrupted" : call.status;
}

const emptyTurn = { attachments: [], notices: [], entries: [], denied: [], subagents: [] };

/** A private copy of a view, which can be changed in place. */
class ViewDraft {
  readonly #view: ConversationView;
  readonly #turns: TurnView[];
  readonly #entries = new Map<number, EntryList>();
  readonly #queue: Map<string, QueuedPrompt>;

  constructor(view: ConversationView) {
    this.#view = { ...view };
    this.#turns = [...view.turns];
    this.#queue = new Map(view.queue.map((prompt) => [prompt.id, prompt]));
  }

  apply(event: ConversationEvent): void {
    const view = this.#view;
    if (event.seq <= view.seq) return;
    view.seq = event.seq;
    const { turnId: id = "" } = event;
    switch (event.type) {
      case "turn-queued": {
        const { at, text, key, needs, replaces } = event;
        if (replaces !== undefined) this.#forgetTurn(replaces);
        this.#queue.set(id, { id, at, text, ...(key && { key }), ...(needs && { needs }) });
        return;
      }
      case "turn-started": {
        // Logs of the first release have no record for a turn whose process died.
        const previous = this.#latestStarted();
        if (previous?.outcome === "running") this.#endTurn(previous.id, { outcome: "interrupted" });
        const { at: startedAt, text: prompt, attachments, engine } = event;
        return this.#addTurn({ id, prompt, startedAt, engine, attachments, outcome: "running" });
      }
      case "turn-ended": {
        const { outcome, usage, error, result: { cost } = {} } = event;
        return this.#endTurn(id, {
          outcome,
          ...(usage && { usage }),
          ...(cost && { cost }),
          ...(error && { error }),
        });
      }
      case "request":
        view.pending = [...view.pending, event.request];
        return;
      case "answer":
        view.pending = view.pending.filter((request) => request.id !== event.id);
        return;
      case "usage":
        view.usage = { ...view.usage, ...event.usage };
        return;
      case "subagent":
        return this.#changeTurn(id, ({ subagents }) => ({ subagents: withSubagentEvent(subagents, event) }));
      case "permission":
        if (event.decision === "deny")
          this.#changeTurn(id, ({ denied }) => ({ denied: [...denied, event.call] }));
        return;
      case "notice": {
        if (!event.startup) return this.#entriesOf(id)?.apply(event);
        const notice = { level: event.level, text: event.text };
        return this.#changeTurn(id, ({ notices }) => ({ notices: [...notices, notice] }));
      }
      default:
        return this.#entriesOf(id)?.apply(event);
    }
  }

  finish(): ConversationView {
    this.#storeEntries();
    const queue = [...this.#queue.values()];
    const working = queue.length > 0 || this.#latestStarted()?.outcome === "running";
    const state = this.#view.pending.length > 0 ? "waiting" : working ? "running" : "idle";
    return { ...this.#view, state, turns: this.#turns, queue };
  }

  #latestStarted(): TurnView | undefined {
    return this.#turns.findLast(({ startedAt }) => startedAt !== undefined);
  }

  #endTurn(id: string, ending: Pick<TurnView, "outcome" | "usage" | "cost" | "error">): void {
    const queued = this.#queue.get(id);
    if (!queued) return this.#changeTurn(id, () => ending);
    this.#addTurn({ id, prompt: queued.text, ...ending });
  }

  #addTurn(turn: Pick<TurnView, "id" | "prompt" | "outcome"> & Partial<TurnView>): void {
    const key = this.#queue.get(turn.id)?.key;
    this.#queue.delete(turn.id);
    this.#turns.push({ ...emptyTurn, ...turn, ...(key && { key }) });
  }

  #forgetTurn(id: string): void {
    this.#storeEntries();
    const index = this.#turns.findLastIndex((turn) => turn.id === id);
    if (index >= 0) this.#turns.splice(index, 1);
  }

  #changeTurn(id: string, change: (turn: TurnView) => Partial<TurnView>): void {
    const index = this.#turns.findLastIndex((turn) => turn.id === id);
    const turn = this.#turns[index];
    if (turn) this.#turns[index] = { ...turn, ...change(turn) };
  }

  #entriesOf(id: string): EntryList | undefined {
    const index = this.#turns.findLastIndex((turn) => turn.id === id);
    const turn = this.#turns[index];
    if (turn && !this.#entries.has(index)) this.#entries.set(index, new EntryList(turn.entries));
    return this.#entries.get(index);
  }

  #storeEntries(): void {
    for (const [index, list] of this.#entries)
      this.#turns[index] = { ...(this.#turns[index] as TurnView), entries: list.finish() };
    this.#entries.clear();
  }
}

/** A turn's entries, where a later tool call, plan or revision takes the place of the earlier one. */
class EntryList {
  /** A replaced entry leaves a hole, so that the indexes stay right. */
  readonly #entries: (StoredEntry | undefined)[];
  readonly #indexes = new Map<string, number[]>();
  #indexedCount = 0;

  constructor(entries: readonly StoredEntry[]) {
    this.#entries = [...entries];
  }

  apply(event: ConversationEvent): void {
    switch (event.type) {
      case "text":
      case "thought": {
        const { seq: _seq, turnId: _turnId, continues, ...entry } = event;
        const index = continues ? this.#entries.findLastIndex((each) => each?.type === event.type) : -1;
        const start = this.#entries[index];
        if (start?.type === event.type) this.#entries[index] = { ...start, text: start.text + event.text };
        else this.#entries.push(entry as StoredEntry);
        return;
      }
      case "tool":
      case "plan": {
        const { seq: _seq, turnId: _turnId, ...entry } = event;
        return this.#replace(entry);
      }
      case "revision":
        if (event.of !== "user")
          this.#replace({ type: event.of, text: event.text, messageId: event.messageId });
        return;
      case "question":
        this.#entries.push(...questionEntries(event.request, event.answers));
        return;
      case "notice":
        this.#entries.push({ type: "notice", level: event.level, text: event.text });
        return;
      case "steer":
        if (event.delivery === "injected")
          this.#entries.push({ type: "notice", level: "steer", text: event.text });
        return;
      default:
    }
  }

  finish(): StoredEntry[] {
    return this.#entries.filter((entry) => entry !== undefined);
  }

  #replace(entry: StoredEntry): void {
    for (; this.#indexedCount < this.#entries.length; this.#indexedCount++) {
      const key = keyOf(this.#entries[this.#indexedCount]);
      if (key === undefined) continue;
      if (!this.#indexes.has(key)) this.#indexes.set(key, []);
      this.#indexes.get(key)?.push(this.#indexedCount);
    }
    const indexes = this.#indexes.get(keyOf(entry) ?? "") ?? [];
    this.#entries[indexes[0] ?? this.#entries.length] = entry;
    for (const index of indexes.splice(1)) this.#entries[index] = undefined;
  }
}

function withSubagentEvent(
  subagents: readonly SubagentView[],
  event: Extract<ConversationEvent, { type: "subagent" }>,
): SubagentView[] {
  const earlier = subagents.find(({ id }) => id === event.subagent.id);
  const state = event.state ?? earlier?.state ?? "running";
  const latest = { ...earlier, ...event.subagent, state, text: (earlier?.text ?? "") + (event.text ?? "") };
  return earlier ? subagents.map((each) => (each === earlier ? latest : each)) : [...subagents, latest];
}

function keyOf(entry: StoredEntry | undefined): string | undefined {
  if (entry?.type === "tool") return `tool ${entry.call.id}`;
  if (entry?.type === "plan") return "plan";
  return entry && "messageId" in entry ? `${entry.type} ${entry.messageId}` : undefined;
}

function questionEntries({ questions }: QuestionRequest, answers: Answers | undefined): StoredEntry[] {
  return questions.map(({ id, text }) => {
    const given = answers?.[id];
    return { type: "question", text, ...(given !== undefined && { answers: [given].flat() }) };
  });
}
