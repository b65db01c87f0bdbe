import { setTimeout as sleep } from "node:timers/promises";
import { stderr } from "../output/channel.js";
import { hang } from "../output/layout.js";
import { literal, plain } from "../output/plain.js";
import { Editor } from "./editor.js";
import type { Input, Message } from "./input.js";
import { Keyboard } from "./keyboard.js";

const typingPauseMs = 800;

export interface TerminalOptions {
  /** Earlier messages, oldest first. */
  history: readonly string[];
  complete(this: void, line: string): [string[], string];
  /** Ctrl-C or Esc was pressed while no line was being edited. */
  onInterrupt(): void;
}

export class TerminalInput implements Input {
  readonly #keyboard = new Keyboard();
  readonly #editor: Editor;
  #typedAhead = "";
  /** The lines so far of a message that a backslash has continued. */
  #earlier: string[] = [];
  #deliver: ((message: Message | undefined) => void) | undefined;
  /** Set during a turn. */
  #take: ((message: Message) => boolean) | undefined;
  /** What was entered during a turn and waits for its end. `undefined` is Ctrl-D. */
  #waiting: (Message | undefined)[] = [];
  #lastKeyAt = 0;
  #borrowers = 0;
  #closed = false;

  constructor(options: TerminalOptions) {
    const keyboard = this.#keyboard;
    this.#editor = new Editor({
      history: options.history.map((message) => keyboard.pastes.inline(message)).reverse(),
      complete: options.complete,
      onLine: (line) => this.#accept(line),
      onCtrlC: () => this.#clear(),
      onCtrlD: () => this.#finish(undefined),
      onCtrlZ: () => void this.lend(() => keyboard.suspend()),
    });
    keyboard.onKeys = (keys) => {
      const interrupts = !this.#deliver && (keys.includes("\x03") || keys === "\x1b");
      this.#lastKeyAt = performance.now();
      if (!interrupts) {
        this.#typedAhead += keys;
        return this.#edit();
      }
      // Someone who stops a turn does not want the messages that were to follow it.
      this.#typedAhead = "";
      this.#waiting = [];
      this.#earlier = [];
      this.#editor.discard();
      options.onInterrupt();
    };
    keyboard.take();
  }

  async listenDuring<Result>(
    task: () => Promise<Result>,
    take: (message: Message) => boolean,
  ): Promise<Result> {
    this.#take = take;
    const running = task();
    this.#edit();
    return running.finally(() => {
      this.#take = undefined;
      this.#editor.hide();
    });
  }

  async typingPaused(): Promise<void> {
    while (this.#editor.line !== "" && performance.now() - this.#lastKeyAt < typingPauseMs) await sleep(50);
  }

  draftLines(): string[] {
    const { style, columns } = stderr;
    const waiting = this.#waiting.flatMap((message) =>
      message ? style.dim(`Waits for this turn: ${literal(message.typed)}`) : [],
    );
    const draft = literal([...this.#earlier, this.#editor.line].join("\n"));
    return [...waiting, ...(draft ? hang(`${style.cyan("›")} `, draft, columns).slice(-5) : [])];
  }

  async read(signal: AbortSignal): Promise<Message | undefined> {
    if (this.#waiting.length > 0) {
      const message = this.#waiting.shift();
      if (message) stderr.write(`\n${stderr.style.cyan("›")} ${plain(message.typed)}\n\n`);
      return message;
    }
    return new Promise((resolve) => {
      this.#deliver = resolve;
      signal.addEventListener("abort", () => this.#deliver === resolve && this.#finish(undefined));
      stderr.write("\n");
      this.#edit();
    });
  }

  async lend<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    this.#borrowers++;
    this.#editor.hide();
    this.#keyboard.giveBack();
    try {
      return await task();
    } finally {
      this.#borrowers--;
      this.#edit();
    }
  }

  close(): void {
    this.#closed = true;
    this.#editor.discard();
    this.#keyboard.giveBack();
  }

  #edit(): void {
    if (this.#borrowers > 0 || this.#closed) return;
    this.#keyboard.take();
    if (!this.#deliver && !this.#take) return;
    this.#editor.show(this.#deliver && `${stderr.style.cyan(this.#earlier.length > 0 ? "…" : "›")} `);
    this.#feed();
  }

  /** Hands over one line at most: the rest is for the next message. */
  #feed(): void {
    if (!this.#editor.shown) return;
    const [keys = ""] = /^[^\r\n\x03]*(?:\r\n?|\n|\x03)?/.exec(this.#typedAhead) ?? [];
    this.#typedAhead = this.#typedAhead.slice(keys.length);
    if (keys) this.#editor.type(keys.replace(/\r\n$/, "\r"));
  }

  #accept(line: string): void {
    const continues = line.endsWith("\\");
    this.#earlier.push(continues ? line.slice(0, -1) : line);
    if (continues || !this.#earlier.join("").trim()) {
      if (!continues) this.#earlier = [];
      return this.#edit();
    }
    const typed = this.#earlier.splice(0).join("\n");
    const message = { text: this.#keyboard.pastes.expand(typed), typed };
    if (this.#deliver) stderr.write("\n");
    // It must not overtake a message that waits.
    else if (this.#waiting.length === 0 && this.#take?.(message)) return this.#edit();
    this.#finish(message);
  }

  #clear(): void {
    const wasEmpty = this.#editor.discard() === "" && this.#earlier.splice(0).length === 0;
    this.#earlier = [];
    if (wasEmpty) stderr.write(`${stderr.style.dim("Ctrl-D or /exit leaves.")}\n`);
    this.#edit();
  }

  #finish(message: Message | undefined): void {
    const deliver = this.#deliver;
    this.#editor.discard();
    this.#deliver = undefined;
    if (deliver) return deliver(message);
    this.#waiting.push(message);
    this.#edit();
  }
}
