import { StringDecoder } from "node:string_decoder";
import { stderr, stdout } from "../output/channel.js";
import { plural } from "../output/layout.js";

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
