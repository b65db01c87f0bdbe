import { isFinal } from "../tools/describe-call.js";
import type { TurnClues } from "../types/dialect.js";
import type { AgentEvent, ToolCall } from "../types/events.js";
import type { Outcome, TurnResult } from "../types/turn.js";
import { Messages } from "./messages.js";

const mostErrorNotices = 20;

/** What a turn has produced so far. */
export class Tally implements TurnClues {
  readonly messages: Messages;
  readonly errors: string[] = [];
  /** Counts text, thoughts and tool events. */
  output = 0;
  endedOn: TurnClues["endedOn"];
  /** Whether we refused something at all, and whether the agent has gone on since. */
  refusal: "none" | "last" | "passed" = "none";
  readonly #collects: boolean;
  readonly #calls = new Map<string, ToolCall>();
  readonly #denied = new Map<string, ToolCall>();

  constructor(collects: boolean) {
    this.#collects = collects;
    this.messages = new Messages(collects);
  }

  add(event: AgentEvent): void {
    switch (event.type) {
      case "text":
      case "thought":
        if ((this.output === 0 || this.refusal === "last") && event.text.trim() === "") return;
        this.output++;
        this.endedOn = event.type;
        if (event.type === "text") this.#wentOn();
        return;
      case "media":
      case "revision":
        if (event.of !== "user") this.output++;
        return;
      case "tool":
        return this.#tool(event.call);
      case "permission":
        if (event.decision !== "deny") return this.#wentOn();
        this.#denied.set(event.call.id, event.call);
        this.refusal = "last";
        return;
      case "question":
        this.output++;
        if (!event.answers) this.refusal = "last";
        return;
      case "notice":
        if (event.level === "error" && this.errors.length < mostErrorNotices) this.errors.push(event.text);
        return;
      default:
    }
  }

  result(outcome: Outcome): TurnResult {
    const { texts } = this.messages;
    return {
      outcome,
      text: texts.join("\n\n"),
      finalText: texts.at(-1) ?? "",
      toolCalls: [...this.#calls.values()],
      denied: [...this.#denied.values()].map((call) => this.#calls.get(call.id) ?? call),
    };
  }

  #tool(call: ToolCall): void {
    this.output++;
    // A late update to an earlier call is not the model's last word.
    if (!isFinal(call.status)) this.endedOn = "tool";
    if (!this.#collects) return;
    const before = this.#calls.get(call.id);
    // Some models give every call the same id.
    if (!before || (isFinal(before.status) && !isFinal(call.status))) this.messages.endMessage();
    this.#calls.set(call.id, call);
  }

  #wentOn(): void {
    if (this.refusal === "last") this.refusal = "passed";
  }
}
