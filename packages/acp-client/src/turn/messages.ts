import { TextBuilder } from "./text-builder.js";

interface Message {
  id: string | undefined;
  /** Only an answer's text is kept. */
  text: TextBuilder | undefined;
}

const mostRememberedIds = 10_000;

/** Joins deltas into messages. A new id starts a message, and so does a tool call. */
export class Messages {
  readonly #keepsText: boolean;
  readonly #answers: Message[] = [];
  readonly #byId = new Map<string, Message>();
  #current: Message | undefined;

  constructor(keepsText: boolean) {
    this.#keepsText = keepsText;
  }

  get texts(): string[] {
    return this.#answers.map(({ text }) => text?.toString() ?? "").filter((text) => text.trim() !== "");
  }

  has(id: string): boolean {
    return this.#byId.has(id);
  }

  textOf(id: string): string | undefined {
    return this.#byId.get(id)?.text?.toString();
  }

  append(speaker: string, id: string | undefined, delta: string): void {
    if (speaker !== "text" || !this.#keepsText) {
      if (id !== undefined && !this.#byId.has(id)) this.#remember({ id, text: undefined });
      return;
    }
    const message = this.#current && this.#current.id === id ? this.#current : this.#open(id);
    message.text?.append(delta);
  }

  revise(id: string, text: string): void {
    const message = this.#byId.get(id);
    if (message?.text !== undefined) message.text = new TextBuilder(text);
  }

  endMessage(): void {
    this.#current = undefined;
  }

  #open(id: string | undefined): Message {
    // Two messages can interleave. After a tool call, though, some agents go on under the id that they had.
    const earlier = id === undefined || !this.#current ? undefined : this.#byId.get(id);
    this.#current = earlier?.text === undefined ? { id, text: new TextBuilder() } : earlier;
    if (this.#current !== earlier) {
      this.#answers.push(this.#current);
      this.#remember(this.#current);
    }
    return this.#current;
  }

  #remember(message: Message): void {
    if (message.id === undefined) return;
    if (!this.#keepsText && this.#byId.size >= mostRememberedIds) this.#byId.clear();
    this.#byId.set(message.id, message);
  }
}
