import { StringDecoder } from "node:string_decoder";
import { stderr, stdout } from "../output/channel.js";
import { Pastes } from "./pastes.js";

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
