import { stderr } from "../output/channel.js";
import { Editor } from "./editor.js";
import type { Input } from "./input.js";
import { Keyboard } from "./keyboard.js";

export interface TerminalOptions {
  /** Earlier messages, oldest first. */
  history: readonly string[];
  complete(this: void, line: string): string[];
  /** Ctrl-C or Esc was pressed while no line was being edited. */
  onInterrupt(): void;
}

export class TerminalInput implements Input {
  readonly #keyboard = new Keyboard();
  readonly #editor: Editor;
  #typedAhead = "";
  /** The lines so far of a message that a backslash has continued. */
  #earlier: string[] = [];
  #deliver: ((message: string | undefined) => void) | undefined;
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
      // Who stops a turn does not want the message that was to follow it.
      this.#typedAhead = interrupts ? "" : this.#typedAhead + keys;
      if (interrupts) options.onInterrupt();
      else this.#feed();
    };
    keyboard.take();
  }

  read(signal: AbortSignal): Promise<string | undefined> {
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
    if (!this.#deliver) return;
    this.#editor.show(`${stderr.style.cyan(this.#earlier.length > 0 ? "…" : "›")} `);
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
    this.#finish(this.#keyboard.pastes.expand(this.#earlier.splice(0).join("\n")));
    stderr.write("\n");
  }

  #clear(): void {
    const wasEmpty = this.#editor.discard() === "" && this.#earlier.splice(0).length === 0;
    this.#earlier = [];
    if (wasEmpty) stderr.write(`${stderr.style.dim("Ctrl-D or /exit leaves.")}\n`);
    this.#edit();
  }

  #finish(message: string | undefined): void {
    this.#editor.discard();
    this.#deliver?.(message);
    this.#deliver = undefined;
  }
}
