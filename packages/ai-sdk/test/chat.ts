import { AbstractChat, type ChatState, DefaultChatTransport, type DynamicToolUIPart } from "ai";
import { type ChatMessage, hasAnswer } from "../src/index.js";

export type Handler = (request: Request) => Promise<Response>;

/** The AI SDK's own chat, with the state that `useChat` would give it. Its requests go straight to the handler. */
export class Chat extends AbstractChat<ChatMessage> {
  readonly #handler: Handler;

  constructor(handler: Handler, messages: ChatMessage[] = [], id = "chat") {
    const state: ChatState<ChatMessage> = {
      status: "ready",
      error: undefined,
      messages,
      pushMessage: (message) => (state.messages = [...state.messages, structuredClone(message)]),
      popMessage: () => (state.messages = state.messages.slice(0, -1)),
      replaceMessage: (index, message) =>
        (state.messages = state.messages.with(index, structuredClone(message))),
      snapshot: structuredClone,
    };
    const fetch: typeof globalThis.fetch = (url, init) => handler(new Request(url, init));
    const transport = new DefaultChatTransport<ChatMessage>({ api: "http://localhost/api/chat", fetch });
    super({ id, state, transport, sendAutomaticallyWhen: hasAnswer });
    this.#handler = handler;
  }

  /** The page after a reload, before it resumes. */
  async reload(): Promise<Chat> {
    await this.stop();
    const stored = await this.#handler(new Request(`http://localhost/api/chat/${this.id}/messages`));
    return new Chat(this.#handler, (await stored.json()) as ChatMessage[], this.id);
  }

  stopAgent(): Promise<Response> {
    return this.#handler(new Request(`http://localhost/api/chat/${this.id}/stream`, { method: "DELETE" }));
  }

  get calls(): DynamicToolUIPart[] {
    return this.lastMessage?.parts.filter((part) => part.type === "dynamic-tool") ?? [];
  }

  get text(): string {
    return this.lastMessage?.parts.map((part) => (part.type === "text" ? part.text : "")).join("") ?? "";
  }

  /** Resolves when the request that follows has ended. */
  async approve(approved: boolean): Promise<void> {
    const { approval } = this.calls.find(({ state }) => state === "approval-requested") ?? {};
    if (!approval) throw new Error(`Nothing waits for an approval in ${JSON.stringify(this.lastMessage)}`);
    await this.#thenSettle(this.addToolApprovalResponse({ id: approval.id, approved }));
  }

  async answer(output: unknown): Promise<void> {
    const { toolCallId = "" } = this.calls.findLast(({ toolName }) => toolName === "question") ?? {};
    await this.#thenSettle(this.addToolOutput({ tool: "question", toolCallId, output }));
  }

  async #thenSettle(change: void | PromiseLike<void>): Promise<void> {
    await change;
    do await new Promise((resolve) => setTimeout(resolve, 10));
    while (this.status === "submitted" || this.status === "streaming");
  }
}
