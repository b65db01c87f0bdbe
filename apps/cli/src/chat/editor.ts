// The terminal's keys, and the line that they edit.
import { createInterface, type Interface } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import { StringDecoder } from "node:string_decoder";
import { stderr, stdout } from "../output/channel.js";
import { plural } from "../output/layout.js";
import { historySize } from "./history.js";

interface EditorOptions {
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

/** The terminal's keys. It stays raw during a turn, so that what is typed ahead does not print into the answer. */
export class Keyboard {
  readonly pastes: Pastes = new Pastes();
  onKeys: (keys: string) => void = () => {};
  readonly #decoder = new StringDecoder();
  #taken = false;

  take(): void {
    if (this.#taken) return;
    this.#taken = true;
    process.stdin.setRawMode(true).on("data", this.#read).resume();
    stderr.write("\x1b[?2004h");
  }

  giveBack(): void {
    if (!this.#taken) return;
    this.#taken = false;
    stderr.write("\x1b[?2004l");
    stderr.flush();
    process.stdin.off("data", this.#read).setRawMode(false).pause();
  }

  /** What Ctrl-Z does where the terminal is not raw. Returns once the shell has brought us back. */
  suspend(): void {
    if (process.platform === "win32") return;
    stdout.flush();
    this.giveBack();
    process.kill(process.pid, "SIGTSTP");
    this.take();
  }

  readonly #read = (chunk: Buffer | string): void => {
    const keys = this.pastes.filter(typeof chunk === "string" ? chunk : this.#decoder.write(chunk));
    if (keys) this.onKeys(keys);
  };
}

const pasteStart = "\x1b[200~";
const pasteEnd = "\x1b[201~";
const longestInline = 800;

/** The editor holds one line, so a paste that would not fit it stands there as a label until it is sent. */
export class Pastes {
  readonly #texts = new Map<string, string>();
  #pasting = false;
  /** The paste so far, or the start of a marker. */
  #held: string[] = [];
  #tail = "";

  /** Gives the keys as they are, and each whole paste as text that the editor can take. */
  filter(chunk: string): string {
    let keys = "";
    let rest = this.#tail + chunk;
    for (;;) {
      const marker = this.#pasting ? pasteEnd : pasteStart;
      const found = rest.indexOf(marker);
      const end = found === -1 ? rest.length - this.#openMarker(rest, marker) : found;
      if (this.#pasting) this.#held.push(rest.slice(0, end));
      else keys += rest.slice(0, end);
      if (found === -1) {
        this.#tail = rest.slice(end);
        return keys;
      }
      if (this.#pasting) keys += this.inline(this.#held.splice(0).join("").replace(/\r\n?/g, "\n"));
      this.#pasting = !this.#pasting;
      rest = rest.slice(found + marker.length);
    }
  }

  inline(text: string): string {
    if (text.length <= longestInline && !/\p{Cc}/u.test(text)) return text;
    const lines = text.trimEnd().split("\n").length;
    const label = `[paste ${this.#texts.size + 1}: ${lines > 1 ? plural(lines, "line") : plural(text.length, "character")}]`;
    this.#texts.set(label, text);
    return label;
  }

  expand(line: string): string {
    return line.replace(/\[paste \d+: \d+ \w+\]/g, (label) => this.#texts.get(label) ?? label);
  }

  /** How much of a marker ends the text. Outside a paste, Esc alone is a key. */
  #openMarker(text: string, marker: string): number {
    const ending = text.slice(Math.max(text.lastIndexOf("\x1b"), 0));
    return marker.startsWith(ending) && (this.#pasting || ending.length > 1) ? ending.length : 0;
  }
}
