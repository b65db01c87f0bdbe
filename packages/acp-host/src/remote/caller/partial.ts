import type { AgentEvent, ToolCall, TurnResult } from "@rollcall/acp-client";

/** What has arrived of a turn. The worker sends the real result; this serves when the connection is cut first. */
export class PartialResult {
  readonly #messages: { id?: string; text: string }[] = [];
  readonly #calls = new Map<string, ToolCall>();
  readonly #denied: ToolCall[] = [];
  #interrupted = false;

  add(event: AgentEvent): void {
    if (event.type === "text") this.#say(event.text, event.messageId);
    else if (event.type === "permission" && event.decision === "deny") this.#denied.push(event.call);
    else if (event.type === "tool") {
      this.#interrupted ||= !this.#calls.has(event.call.id);
      this.#calls.set(event.call.id, event.call);
    } else if (event.type === "revision" && event.of === "text") {
      const message = this.#messages.findLast(({ id }) => id === event.messageId);
      if (message) message.text = event.text;
      else this.#say(event.text, event.messageId);
    }
  }

  result(): TurnResult {
    const texts = this.#messages.map(({ text }) => text);
    return {
      outcome: "unknown",
      text: texts.join("\n\n"),
      finalText: texts.at(-1) ?? "",
      toolCalls: [...this.#calls.values()],
      denied: this.#denied,
    };
  }

  #say(text: string, id: string | undefined): void {
    const last = this.#messages.at(-1);
    if (last && last.id === id && !this.#interrupted) last.text += text;
    else this.#messages.push({ id, text });
    this.#interrupted = false;
  }
}
