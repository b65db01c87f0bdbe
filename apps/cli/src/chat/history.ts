import { appendFileSync, mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, parseJson, replaceKeyShapes, secretsOfVariable, textAt } from "@rollcall/helpers";
import { masker } from "../output/channel.js";
import { warn } from "../program/errors.js";

export const historySize = 500;
const longestMessage = 16_000;
const privateFile = { mode: 0o600 };

/** What was typed in earlier chats, as one line of JSON for each message. Several chats can add to it at once. */
export class History {
  readonly #file: string;
  #failed = false;

  constructor(stateDir: string) {
    this.#file = join(stateDir, "chat-history.v1.jsonl");
  }

  /** Oldest first. */
  read(): string[] {
    let messages: string[] = [];
    this.#attempt(() => {
      const lines = readFileSync(this.#file, "utf8").trimEnd().split("\n");
      const recent = lines.slice(-historySize);
      // A crash can leave a line unfinished.
      messages = recent.flatMap((line) => textAt(parseJson(line), "text") || []);
      if (lines.length <= 2 * historySize) return;
      const next = `${this.#file}.${process.pid}`;
      writeFileSync(next, `${recent.join("\n")}\n`, privateFile);
      renameSync(next, this.#file);
    });
    return messages;
  }

  /** A message with a credential is left out whole: a masked one would be wrong to send again. */
  add(text: string): void {
    if (text.length > longestMessage || holdsCredential(text)) return;
    this.#attempt(() => {
      mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
      appendFileSync(this.#file, `${JSON.stringify({ text })}\n`, privateFile);
    });
  }

  /** A chat can do without its history, so a failure is one warning. */
  #attempt(task: () => void): void {
    try {
      if (!this.#failed) task();
    } catch (error) {
      if (textAt(error, "code") === "ENOENT") return;
      this.#failed = true;
      warn(`This chat's messages are not added to the history: ${messageOf(error)}`);
    }
  }
}

/** One that we were given, one with a well-known shape, or one beside its name, as in `DB_PASSWORD=…` or a URL. */
function holdsCredential(text: string): boolean {
  const named = [...text.matchAll(/(?<![\w-])([\w-]+)["']?\s*[=:]\s*["']?((?:Bearer |Basic )?[^\s"']+)/g)];
  return (
    replaceKeyShapes(masker.mask(text), "") !== text ||
    text.includes("PRIVATE KEY-----") ||
    secretsOfVariable("", text).length > 0 ||
    named.some(([, name = "", value = ""]) => secretsOfVariable(name, value).length > 0)
  );
}
