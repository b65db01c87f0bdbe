import type { AgentEvent, Answers, QuestionRequest, ToolCall } from "@rollcall/acp-client";
import { isFinal, MessageFold } from "@rollcall/acp-client/internal";
import type { LogRecord } from "../log/records.js";

/** Turns a stream of events into records: one for each message, and one for each tool call once it has ended. */
export class EventFold {
  #message: { type: "text" | "thought"; text: string; messageId?: string } | undefined;
  readonly #messages = new MessageFold({ keepsText: false });
  readonly #openCalls = new Map<string, ToolCall>();

  /** The records that this event completes. */
  add(event: AgentEvent): LogRecord[] {
    const endsMessage = this.#messages.add(event);
    switch (event.type) {
      case "text":
      case "thought":
        return this.#extend(event.type, event.text, event.messageId);
      case "revision":
        return event.of === "user"
          ? []
          : this.#after({ type: "revision", of: event.of, text: event.text, messageId: event.messageId });
      case "tool":
        return this.#track(event.call, endsMessage);
      case "plan":
        return this.#after({ type: "plan", entries: event.entries, markdown: event.markdown });
      case "question":
        return this.#after(...questionRecords(event.request, event.answers));
      case "notice":
        return this.#after({ type: "notice", level: event.level, text: event.text });
      default:
        return [];
    }
  }

  /** The records of all that is still open. */
  flush(): LogRecord[] {
    const calls = [...this.#openCalls.values()];
    this.#openCalls.clear();
    return this.#after(...calls.map((call) => ({ type: "tool" as const, call })));
  }

  #extend(type: "text" | "thought", text: string, messageId: string | undefined): LogRecord[] {
    if (this.#message?.type === type && this.#message.messageId === messageId) {
      this.#message.text += text;
      return [];
    }
    const completed = this.#after();
    this.#message = { type, text, messageId };
    return completed;
  }

  #track(call: ToolCall, endsMessage: boolean): LogRecord[] {
    if (isFinal(call.status)) {
      this.#openCalls.delete(call.id);
      return this.#after({ type: "tool", call });
    }
    this.#openCalls.set(call.id, call);
    return endsMessage ? this.#after() : [];
  }

  /** Ends the open message, and puts these records after it. */
  #after(...records: LogRecord[]): LogRecord[] {
    const message = this.#message;
    this.#message = undefined;
    return message?.text ? [message, ...records] : records;
  }
}

function questionRecords({ plan, questions }: QuestionRequest, answers: Answers | undefined): LogRecord[] {
  const asked = questions.map(({ id, text, options }): LogRecord => {
    const labelOf = (answer: string) => options.find((option) => option.id === answer)?.label ?? answer;
    const given = answers?.[id];
    return { type: "question", text, answers: given === undefined ? undefined : [given].flat().map(labelOf) };
  });
  return plan === undefined ? asked : [{ type: "plan", entries: [], markdown: plan }, ...asked];
}
