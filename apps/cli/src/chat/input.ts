import { isUtf8 } from "node:buffer";
import { createInterface } from "node:readline";
import { stderr } from "../output/channel.js";
import { usageError } from "../program/errors.js";
import { maxInputMiB } from "../run/prompt.js";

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
