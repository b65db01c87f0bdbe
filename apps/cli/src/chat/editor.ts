import { createInterface, type Interface } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import { stderr, stdout } from "../output/channel.js";
import { historySize } from "./history.js";

export interface EditorOptions {
  /** Newest first. */
  history: string[];
  complete(line: string): [string[], string];
  onLine(line: string): void;
  onCtrlC(): void;
  onCtrlD(): void;
  onCtrlZ(): void;
}

/** One line of editing by readline, on keys that we hand it, so that it can step aside for other output. */
export class Editor {
  readonly #options: EditorOptions;
  #shown: { lines: Interface; keys: PassThrough; draws: boolean } | undefined;
  #draft = "";
  #history: string[];

  constructor(options: EditorOptions) {
    this.#options = options;
    this.#history = options.history.slice(0, historySize);
  }

  get shown(): boolean {
    return this.#shown !== undefined;
  }

  /** What has been typed so far. */
  get line(): string {
    return this.#shown?.lines.line ?? this.#draft;
  }

  /** Without a prompt it edits and draws nothing, for a caller that shows `line` itself. */
  show(prompt?: string): void {
    const draws = prompt !== undefined;
    if (this.#shown?.draws === draws) return;
    this.hide();
    const options = this.#options;
    const keys = new PassThrough();
    stdout.flush();
    stderr.flush();
    const lines = createInterface({
      input: keys,
      output: draws ? process.stderr : new Writable({ write: (_chunk, _encoding, done) => done() }),
      terminal: true,
      prompt,
      history: this.#history,
      historySize,
      removeHistoryDuplicates: true,
      completer: (line: string) => options.complete(line),
    });
    this.#shown = { lines, keys, draws };
    lines.on("history", (history) => (this.#history = history));
    lines.on("line", (line) => {
      this.#close();
      options.onLine(line);
    });
    lines.on("SIGINT", () => options.onCtrlC());
    lines.on("SIGTSTP", () => options.onCtrlZ());
    lines.on("close", () => this.#shown?.lines === lines && options.onCtrlD());
    lines.prompt();
    if (this.#draft) lines.write(this.#draft);
    this.#draft = "";
  }

  /** One at a time: readline puts a burst of keys at the end of the line, wherever the cursor is. */
  type(keys: string): void {
    const input = this.#shown?.keys;
    for (const key of keys) input?.write(key);
  }

  /** Erases the line, which `show` brings back. */
  hide(): void {
    if (!this.#shown) return;
    const { draws } = this.#shown;
    const { rows } = this.#shown.lines.getCursorPos();
    this.#draft = this.#shown.lines.line;
    this.#close();
    if (draws) stderr.write(`\r${rows > 0 ? `\x1b[${rows}A` : ""}\x1b[J`);
  }

  /** Puts this in place of the line. */
  replace(line: string): void {
    this.hide();
    this.#draft = line;
  }

  /** Erases the line for good, and gives what it held. */
  discard(): string {
    this.hide();
    const draft = this.#draft;
    this.#draft = "";
    return draft;
  }

  #close(): void {
    const shown = this.#shown;
    this.#shown = undefined;
    shown?.lines.close();
  }
}
