import type { AgentEvent, Answers, QuestionRequest, ToolCall } from "@rollcall/acp-client";
import { isFinal, MessageFold } from "@rollcall/acp-client/ui";
import type { TextFilter } from "@rollcall/helpers";
import type { LogRecord, MessageRecord } from "./records.js";

type SubagentEvent = Extract<AgentEvent, { type: "subagent" }>;

/** Turns a stream of events into few records: chunks of text are joined, and a tool call's small updates are skipped. */
export class EventFold {
  readonly #createFilter: () => TextFilter;
  readonly #messages = new MessageFold({ keepsText: false });
  #message: { type: string; messageId: string | undefined; text: GatheredText } | undefined;
  /** By subagent and kind, since several can speak at once. */
  readonly #subagentTexts = new Map<string, GatheredText>();
  readonly #openCalls = new Map<string, { latest: ToolCall; recorded?: ToolCall }>();
  readonly #callsToRecord = new Map<string, ToolCall>();

  /** The filter holds back what could be the start of a credential, until it sees the rest. */
  constructor(createFilter: () => TextFilter) {
    this.#createFilter = createFilter;
  }

  /** The records that this event completes. */
  add(event: AgentEvent): LogRecord[] {
    const endsMessage = this.#messages.add(event);
    switch (event.type) {
      case "text":
      case "thought":
        return this.#extend({ type: event.type, text: event.text, messageId: event.messageId });
      case "revision": {
        const { of, text, messageId } = event;
        return of === "user" ? [] : [...this.#endMessage(), { type: "revision", of, text, messageId }];
      }
      case "tool":
        return [...(endsMessage ? this.#endMessage() : []), ...this.#track(event.call)];
      case "plan":
        return [...this.#endMessage(), { type: "plan", entries: event.entries, markdown: event.markdown }];
      case "question":
        return [...this.#endMessage(), ...questionRecords(event.request, event.answers)];
      case "notice":
        return [...this.#endMessage(), { type: "notice", level: event.level, text: event.text }];
      case "subagent":
        return this.#followSubagent(event);
      case "user":
      case "commands":
      case "other":
        return [];
      default: {
        const { raw: _raw, ...kept } = event.type === "media" ? { ...event, data: undefined } : event;
        return [...this.progress(), { type: "event", event: kept }];
      }
    }
  }

  /** The records that bring a live reader up to date, in the middle of a message or a call. */
  progress(): LogRecord[] {
    return [...this.#takeCalls(), ...(this.#message?.text.take({ isEnd: false }) ?? [])];
  }

  /** The records of all that is still open. */
  flush(): LogRecord[] {
    for (const [id, { latest, recorded }] of this.#openCalls) {
      if (latest !== recorded) this.#callsToRecord.set(id, latest);
    }
    this.#openCalls.clear();
    return [...this.#endMessage(), ...this.#endSubagentTexts([...this.#subagentTexts.keys()])];
  }

  #extend({ type, text, messageId }: MessageRecord): LogRecord[] {
    const goesOn = this.#message?.type === type && this.#message.messageId === messageId;
    const completed = goesOn || !this.#message ? [] : this.#endMessage();
    const toRecord = (piece: string, continues: true | undefined) => ({
      type,
      text: piece,
      messageId,
      continues,
    });
    this.#message ??= { type, messageId, text: new GatheredText(this.#createFilter(), toRecord) };
    this.#message.text.add(text);
    return completed;
  }

  #followSubagent({ subagent, state, ...said }: SubagentEvent): LogRecord[] {
    for (const kind of ["text", "thought"] as const) {
      const chunk = said[kind];
      if (chunk === undefined) continue;
      const toRecord = (piece: string): LogRecord => ({
        type: "event",
        event: { type: "subagent", subagent, [kind]: piece },
      });
      const key = `${kind} ${subagent.id}`;
      const gathered = this.#subagentTexts.get(key) ?? new GatheredText(this.#createFilter(), toRecord);
      this.#subagentTexts.set(key, gathered);
      gathered.add(chunk);
    }
    if (state === undefined) return [];
    const ended =
      state === "running" ? [] : this.#endSubagentTexts([`thought ${subagent.id}`, `text ${subagent.id}`]);
    return [...this.progress(), ...ended, { type: "event", event: { type: "subagent", subagent, state } }];
  }

  #endSubagentTexts(keys: readonly string[]): LogRecord[] {
    const records = keys.flatMap((key) => this.#subagentTexts.get(key)?.take({ isEnd: true }) ?? []);
    for (const key of keys) this.#subagentTexts.delete(key);
    return records;
  }

  #track(call: ToolCall): LogRecord[] {
    const { recorded } = this.#openCalls.get(call.id) ?? {};
    if (isFinal(call.status)) {
      this.#openCalls.delete(call.id);
      this.#callsToRecord.set(call.id, call);
      return this.#takeCalls();
    }
    this.#openCalls.set(call.id, { latest: call, recorded });
    if (!recorded || hasChangedMuch(recorded, call)) this.#callsToRecord.set(call.id, call);
    return [];
  }

  /** With what subagents have said meanwhile. */
  #takeCalls(): LogRecord[] {
    const calls = [...this.#callsToRecord.values()];
    this.#callsToRecord.clear();
    for (const call of calls) {
      const open = this.#openCalls.get(call.id);
      if (open) open.recorded = call;
    }
    const said = [...this.#subagentTexts.values()].flatMap((text) => text.take({ isEnd: false }));
    return [...calls.map((call) => ({ type: "tool" as const, call })), ...said];
  }

  /** Calls come first, since a call that began after the message would have ended it. */
  #endMessage(): LogRecord[] {
    const message = this.#message;
    this.#message = undefined;
    return [...this.#takeCalls(), ...(message?.text.take({ isEnd: true }) ?? [])];
  }
}

/** Each record holds the whole call. Waiting until its output has doubled keeps the log's growth linear. */
function hasChangedMuch(before: ToolCall, after: ToolCall): boolean {
  const outputHasDoubled = (after.output?.length ?? 0) > 2 * (before.output?.length ?? 0);
  return outputHasDoubled || after.status !== before.status || after.title !== before.title;
}

function questionRecords({ plan, questions }: QuestionRequest, answers: Answers | undefined): LogRecord[] {
  const asked = questions.map(({ id, text, options }): LogRecord => {
    const labelOf = (answer: string) => options.find((option) => option.id === answer)?.label ?? answer;
    const given = answers?.[id];
    return { type: "question", text, answers: given === undefined ? undefined : [given].flat().map(labelOf) };
  });
  return plan === undefined ? asked : [{ type: "plan", entries: [], markdown: plan }, ...asked];
}

/** Text that arrives in chunks, and is recorded in fewer and larger pieces. */
class GatheredText {
  readonly #filter: TextFilter;
  readonly #toRecord: (text: string, continues: true | undefined) => LogRecord;
  #waiting = "";
  #continues: true | undefined;

  constructor(filter: TextFilter, toRecord: (text: string, continues: true | undefined) => LogRecord) {
    this.#filter = filter;
    this.#toRecord = toRecord;
  }

  add(chunk: string): void {
    this.#waiting += chunk;
  }

  take({ isEnd }: { isEnd: boolean }): LogRecord[] {
    const text = (this.#waiting && this.#filter.push(this.#waiting)) + (isEnd ? this.#filter.end() : "");
    this.#waiting = "";
    if (text === "") return [];
    const record = this.#toRecord(text, this.#continues);
    this.#continues = true;
    return [record];
  }
}
