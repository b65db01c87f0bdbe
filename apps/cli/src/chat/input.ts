import { isUtf8 } from "node:buffer";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { stderr } from "../output/channel.js";
import { hang } from "../output/layout.js";
import { literal, plain } from "../output/plain.js";
import { reportError, usageError } from "../program/errors.js";
import { editText, rowsLeft, showInPager } from "../prompts/programs.js";
import { maxInputMiB } from "../run/prompt.js";
import { Editor, Keyboard } from "./editor.js";

export interface Message {
  text: string;
  /** The part that a person typed, without long pastes. Only there does `@path` attach a file. */
  typed: string;
}

/** Where a chat's messages come from. */
export interface Input {
  /** The next message, or nothing at the end. */
  read(signal: AbortSignal): Promise<Message | undefined>;
  /** Offers what is entered during the task to `take`. What that declines is kept for `read`. */
  listenDuring<Result>(task: () => Promise<Result>, take: (message: Message) => boolean): Promise<Result>;
  /** Resolves once nobody is in the middle of typing, so that a letter of a message cannot answer a prompt. */
  typingPaused(): Promise<void>;
  /** What is being typed during a turn. */
  draftLines(): string[];
  /** Leaves the screen and the keys to a task, such as a permission prompt. */
  lend<Result>(task: () => Result | Promise<Result>): Promise<Result>;
  /** Opens the text in the user's editor. What is saved becomes the message that is being typed. */
  compose(text: string): Promise<void>;
  /** Prints the lines, or opens them in the pager if they do not fit the screen. */
  show(lines: readonly string[]): Promise<void>;
  close(): void;
}

/** Each line of stdin is a message. */
export function pipedInput(): Input {
  // Latin-1 keeps each byte, where readline's own decoding would replace a wrong one in silence.
  const input = process.stdin.setEncoding("latin1");
  let count = 0;
  const reader = createInterface({ input, crlfDelay: Number.POSITIVE_INFINITY });
  let unfinished = 0;
  input.on("data", (text: string) => {
    const lineEnd = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r"));
    unfinished = lineEnd === -1 ? unfinished + text.length : text.length - lineEnd;
    if (unfinished > maxInputMiB * 2 ** 20)
      input.destroy(usageError(`A line of stdin is larger than ${maxInputMiB} MiB`));
  });
  const lines = reader[Symbol.asyncIterator]();
  const close = () => reader.close();
  return {
    async read(signal) {
      signal.addEventListener("abort", close);
      const { done, value } = await lines.next();
      if (done) return undefined;
      count += 1;
      const bytes = Buffer.from(value, "latin1");
      if (!isUtf8(bytes)) throw usageError(`Line ${count} of stdin is not UTF-8 text`);
      return { text: bytes.toString(), typed: "" };
    },
    listenDuring: (task) => task(),
    async typingPaused() {},
    draftLines: () => [],
    lend: async (task) => task(),
    compose: () => Promise.reject(usageError("/edit needs a terminal")),
    show: async (lines) => stderr.writeLines(lines),
    close,
  };
}

const typingPauseMs = 800;
/** Ctrl-G, or Ctrl-X Ctrl-E as in a shell. */
const editKeys = /^(?:\x07|\x18\x05)/;

interface TerminalOptions {
  /** Earlier messages, oldest first. */
  history: readonly string[];
  /** Gets each message as it is entered. */
  onMessage(this: void, text: string): void;
  complete(this: void, line: string): [string[], string];
  /** Ctrl-C or Esc was pressed while no line was being edited. */
  onInterrupt(): void;
}

export class TerminalInput implements Input {
  readonly #keyboard = new Keyboard();
  readonly #editor: Editor;
  readonly #onMessage: TerminalOptions["onMessage"];
  /** Settles when the user's editor or pager has ended. */
  #program: Promise<unknown> | undefined;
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
    this.#onMessage = options.onMessage;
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
      this.#printEarlier();
      this.#edit();
    });
  }

  async lend<Result>(task: () => Result | Promise<Result>): Promise<Result> {
    this.#borrowers++;
    this.#editor.hide();
    this.#keyboard.giveBack();
    try {
      if (this.#program) await this.#program;
      return await task();
    } finally {
      this.#borrowers--;
      this.#edit();
    }
  }

  async compose(text: string): Promise<void> {
    await this.#runProgram(async () => {
      const { pastes } = this.#keyboard;
      const whole = pastes.expand(text);
      const saved = await editText(whole);
      // What was pasted must not turn into typed text, where `@path` attaches a file.
      const lines = whole === text ? saved.split("\n") : [pastes.inline(saved)];
      const last = lines.pop() ?? "";
      this.#earlier = lines;
      this.#editor.replace(/\p{Cc}/u.test(last) ? pastes.inline(last) : last);
      if (this.#deliver) this.#printEarlier();
    });
  }

  async show(lines: readonly string[]): Promise<void> {
    if (rowsLeft(lines) < 2 && (await this.#runProgram(() => showInPager(lines)))) return;
    stderr.writeLines(lines);
  }

  close(): void {
    this.#closed = true;
    this.#editor.discard();
    this.#keyboard.giveBack();
  }

  /** Nothing else may draw or take keys meanwhile, so other borrowers wait. */
  #runProgram<Result>(task: () => Promise<Result>): Promise<Result> {
    const running = this.lend(task);
    this.#program = running.catch(() => {}).finally(() => (this.#program = undefined));
    return running;
  }

  #printEarlier(): void {
    const { cyan } = stderr.style;
    stderr.writeLines(this.#earlier.map((line, index) => `${cyan(index ? "…" : "›")} ${literal(line)}`));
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
    const [editKey] = editKeys.exec(this.#typedAhead) ?? [];
    if (editKey) {
      this.#typedAhead = this.#typedAhead.slice(editKey.length);
      // During a turn, the answer would be drawn over the editor.
      if (!this.#deliver) return this.#feed();
      const draft = [...this.#earlier, this.#editor.line].join("\n");
      return void this.compose(draft).catch((error: unknown) => this.lend(() => reportError(error)));
    }
    // Ctrl-X waits for the key after it.
    if (this.#typedAhead === "\x18") return;
    const [keys = ""] = /^\x18?[^\r\n\x03\x07\x18]*(?:\r\n?|\n|\x03)?/.exec(this.#typedAhead) ?? [];
    this.#typedAhead = this.#typedAhead.slice(keys.length);
    if (keys) this.#editor.type(keys.replace(/\r\n$/, "\r"));
    if (keys && !/[\r\n\x03]$/.test(keys)) this.#feed();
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
    this.#onMessage(message.text);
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
