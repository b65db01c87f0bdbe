import { setTimeout as sleep } from "node:timers/promises";
import type { AgentEvent, Attachment, Turn, TurnResult } from "@rollcall/acp-client";
import type { ConversationControls } from "@rollcall/acp-runtime";
import { messageOf } from "@rollcall/helpers";
import { stderr } from "../output/channel.js";
import { plain, plainLine } from "../output/plain.js";
import { reportError } from "../program/errors.js";
import type { Terminal } from "../prompts/at-terminal.js";
import type { Renderer } from "../render/renderer.js";

const lateUsageMs = 50;

export interface ExchangeOptions {
  conversation: ConversationControls;
  renderer: Renderer;
  terminal: Pick<Terminal, "event" | "whenFree">;
  /** Cancels the turn, and those queued behind it. */
  signal: AbortSignal;
  attended: boolean;
}

interface SentMessage {
  text: string;
  turn: Turn;
  /** Lets its events through, once the turn before it has been shown to its end. */
  show(): void;
}

/** One message's turn, with what the user adds while it runs. */
export class Exchange {
  readonly #options: ExchangeOptions;
  /** The first is running, and the others are queued. */
  readonly #sent: SentMessage[] = [];
  #steering: Promise<void> = Promise.resolve();

  constructor(options: ExchangeOptions) {
    this.#options = options;
  }

  /** Resolves with the result of the last turn. */
  async run(text: string, attachments: readonly Attachment[]): Promise<TurnResult> {
    const { renderer, signal } = this.#options;
    signal.addEventListener("abort", () => renderer.waiting("Cancelling; Ctrl-C again ends the agent"));
    for (let message = this.#send(text, attachments); ; ) {
      const [ending] = await Promise.allSettled([this.#show(message)]);
      await this.#steering;
      this.#sent.shift();
      const next = this.#sent[0];
      if (!next && ending.status === "fulfilled") return ending.value;
      if (!next) throw (ending as PromiseRejectedResult).reason;
      if (ending.status === "rejected") reportError(ending.reason);
      stderr.write(`\n${stderr.style.cyan("›")} ${plain(next.text)}\n\n`);
      message = next;
    }
  }

  /** Puts the text into the running turn, or else queues it. Returns false if no turn runs. */
  steer(text: string): boolean {
    const running = this.#sent[0];
    if (!running || this.#options.signal.aborted) return false;
    const tell = (level: string, what: string) =>
      void this.#options.terminal.event({ type: "notice", level, text: `${what}: ${plainLine(text)}` });
    this.#steering = this.#steering
      .then(async () => {
        // It must not overtake a message that is queued.
        if (this.#sent.length === 1 && (await running.turn.inject(text)))
          return tell("info", "Injected into this turn");
        this.#send(text, []);
        tell("info", "Queued for after this turn");
      })
      .catch((error: unknown) => tell("error", `Not sent (${messageOf(error)})`));
    return true;
  }

  #send(text: string, attachments: readonly Attachment[]): SentMessage {
    const { conversation, signal, terminal } = this.#options;
    const onEvent = terminal.event;
    let show = () => {};
    let waiting: Promise<void> | undefined = new Promise((resolve) => {
      show = () => {
        waiting = undefined;
        resolve();
      };
    });
    const whenShown = (event: AgentEvent) => (waiting ? waiting.then(() => onEvent(event)) : onEvent(event));
    const turn = conversation.prompt(text, {
      // Stored with each message, so that one left in the queue does not get the policy of a later command.
      approve: conversation.approve,
      attachments,
      signal,
      onEvent: whenShown,
      collect: false,
    });
    // A queued turn can fail before its result is waited for.
    turn.result.catch(() => {});
    const message = { text, turn, show };
    this.#sent.push(message);
    return message;
  }

  async #show(message: SentMessage): Promise<TurnResult> {
    const { renderer, terminal, attended } = this.#options;
    renderer.waiting("Working");
    message.show();
    try {
      const result = await message.turn.result;
      // Some agents report the context's use just after the turn, and the summary should have it.
      if (attended && this.#sent.length === 1) await sleep(lateUsageMs);
      await this.#steering;
      await terminal.whenFree();
      renderer.end(result);
      return result;
    } catch (error) {
      renderer.end();
      throw error;
    }
  }
}
