import { isFinal } from "../tools/call-state.js";
import type { TurnClues } from "../types/dialect.js";
import type { AgentEvent, ToolCall } from "../types/events.js";
import type { Outcome, TurnResult } from "../types/turn.js";
import { MessageFold } from "./message-fold.js";

const mostErrorNotices = 20;
const mostReports = 20;

/** What a turn has produced so far. */
export class TurnSummary implements TurnClues {
  readonly messages: MessageFold;
  readonly errors: string[] = [];
  /** Counts the events of text, thoughts, media, tool calls and questions. */
  outputEvents = 0;
  endedOn: TurnClues["endedOn"];
  lastChunk: string | undefined;
  readonly reports: AgentEvent[] = [];
  /** Whether we refused something at all, and whether the agent has gone on since. */
  refusal: "none" | "last" | "passed" = "none";
  /** As last reported, for a turn that fails before its end. */
  cost: TurnResult["cost"];
  readonly #collects: boolean;
  readonly #calls = new Map<string, ToolCall>();
  readonly #denied = new Map<string, ToolCall>();

  constructor(collects: boolean) {
    this.#collects = collects;
    this.messages = new MessageFold({ keepsText: collects });
  }

  add(event: AgentEvent): void {
    this.messages.add(event);
    switch (event.type) {
      case "text":
      case "thought":
        if ((this.outputEvents === 0 || this.refusal === "last") && event.text.trim() === "") return;
        this.outputEvents++;
        this.endedOn = event.type;
        if (event.type === "thought") return;
        this.lastChunk = event.text;
        return this.#continuedAfterRefusal();
      case "media":
      case "revision":
        if (event.of !== "user") this.outputEvents++;
        return;
      case "subagent":
        this.outputEvents++;
        return;
      case "tool":
        return this.#addCall(event.call);
      case "permission":
        if (event.decision !== "deny") return this.#continuedAfterRefusal();
        this.#denied.set(event.call.id, event.call);
        this.refusal = "last";
        return;
      case "question":
        this.outputEvents++;
        if (!event.answers) this.refusal = "last";
        return;
      case "notice":
        if (event.level === "error" && this.errors.length < mostErrorNotices) this.errors.push(event.text);
        return this.#addReport(event);
      case "usage":
        this.cost = event.turnCost ?? this.cost;
        return this.#addReport(event);
      case "other":
        return this.#addReport(event);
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
      unapproved: [],
      ...(this.cost && { cost: { ...this.cost, partial: true } }),
    };
  }

  #addReport(event: AgentEvent): void {
    if (this.reports.push(event) > mostReports) this.reports.shift();
  }

  #addCall(call: ToolCall): void {
    this.outputEvents++;
    // A late update to an earlier call is not the model's last word.
    if (!isFinal(call.status)) this.endedOn = "tool";
    if (this.#collects) this.#calls.set(call.id, call);
  }

  #continuedAfterRefusal(): void {
    if (this.refusal === "last") this.refusal = "passed";
  }
}
