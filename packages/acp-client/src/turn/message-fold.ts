import { isFinal } from "../tools/call-state.js";
import type { AgentEvent, ToolCall } from "../types/events.js";

interface Message {
  id: string | undefined;
  /** Absent for a thought or a user's message, and when no text is kept. */
  text?: TextBuilder;
}

const mostRememberedIds = 10_000;

/** Joins events into the messages of an answer. A new message id starts a message, and so does a new tool call. */
export class MessageFold {
  readonly #keepsText: boolean;
  readonly #answer: Message[] = [];
  readonly #byId = new Map<string, Message>();
  readonly #callHasEnded = new Map<string, boolean>();
  #current: Message | undefined;

  /** Without `keepsText` it only finds where messages end, in flat memory. */
  constructor({ keepsText }: { keepsText: boolean }) {
    this.#keepsText = keepsText;
  }

  get texts(): string[] {
    return this.#answer.map(({ text = "" }) => text.toString()).filter((text) => text.trim() !== "");
  }

  get(id: string): Readonly<Message> | undefined {
    return this.#byId.get(id);
  }

  /** Returns true when the event ends whatever message came before it. */
  add(event: AgentEvent): boolean {
    switch (event.type) {
      case "text":
        return this.#addText(event.messageId, event.text);
      case "thought":
      case "user":
        if (event.messageId !== undefined && !this.#byId.has(event.messageId)) {
          this.#remember(this.#byId, event.messageId, { id: event.messageId });
        }
        // An echo has an id, and can come late. Without one, the user has really spoken here.
        if (event.type === "thought" || event.messageId !== undefined) return false;
        this.#current = undefined;
        return true;
      case "revision": {
        const message = this.#byId.get(event.messageId);
        if (message?.text) message.text = new TextBuilder(event.text);
        return event.of === "text";
      }
      case "tool":
        return this.#addCall(event.call);
      default:
        return false;
    }
  }

  #addText(id: string | undefined, delta: string): boolean {
    const previous = this.#current;
    const message = previous && previous.id === id ? previous : this.#open(id);
    message.text?.append(delta);
    this.#current = message;
    return message !== previous;
  }

  #open(id: string | undefined): Message {
    // Two messages can interleave. After a tool call, though, some agents start a message under the id of the last.
    const earlier = id !== undefined && this.#current ? this.#byId.get(id) : undefined;
    if (earlier?.text !== undefined) return earlier;
    const message: Message = { id, text: this.#keepsText ? new TextBuilder() : undefined };
    if (this.#keepsText) this.#answer.push(message);
    if (id !== undefined) this.#remember(this.#byId, id, message);
    return message;
  }

  #addCall({ id, status, subagent }: ToolCall): boolean {
    // A subagent can work while its parent is in the middle of a sentence.
    if (subagent) return false;
    const hadEnded = this.#callHasEnded.get(id);
    // Some models give every call the same id.
    const isNew = hadEnded === undefined || (hadEnded && !isFinal(status));
    this.#remember(this.#callHasEnded, id, isFinal(status));
    if (isNew) this.#current = undefined;
    return isNew;
  }

  #remember<Value>(map: Map<string, Value>, id: string, value: Value): void {
    if (!this.#keepsText && map.size >= mostRememberedIds) map.clear();
    map.set(id, value);
  }
}

const piecesPerJoin = 256;

/** Text that grows by small pieces. With `+=` alone, each piece would live on for the collector to copy. */
class TextBuilder {
  #joined: string;
  readonly #pieces: string[] = [];

  constructor(text = "") {
    this.#joined = text;
  }

  append(piece: string): void {
    if (this.#pieces.push(piece) === piecesPerJoin) this.#join();
  }

  toString(): string {
    this.#join();
    return this.#joined;
  }

  #join(): void {
    this.#joined += this.#pieces.join("");
    this.#pieces.length = 0;
  }
}
