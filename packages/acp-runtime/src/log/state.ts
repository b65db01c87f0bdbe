import type { ConversationSummary, StoredSettings } from "../types/stored.js";
import type { Header, LogRecord } from "./records.js";

const titleLength = 80;

/** After any other outcome, an agent may have dropped the prompt, or never have stored the session. */
export function agentKeptTurn(outcome: string): boolean {
  return outcome === "completed" || outcome === "denied" || outcome === "limit";
}

/** All that a writer needs of a log. Its size does not grow with the log's. */
export class LogState {
  settings: StoredSettings = {};
  turnCount = 0;
  /** The latest session, once it is known to hold the whole history. */
  sessionId: string | undefined;
  /** Whether the agent of the latest turn was ended in order. */
  released = false;
  #latestSessionId: string | undefined;
  #inCommand = false;
  #title = "";
  #updatedAt = "";

  apply(record: LogRecord): void {
    if (record.type === "session") {
      this.#latestSessionId = record.id;
      this.sessionId = record.via === "new" || record.via === "replay" ? undefined : record.id;
    } else if (record.type === "settings") {
      const { type: _, ...settings } = record;
      this.settings = settings;
    } else if (record.type === "release") {
      this.released = true;
    } else if (record.type === "prompt") {
      if (this.turnCount++ === 0) this.#title = titleOf(record.text);
      this.released = false;
      this.#inCommand = record.command === true;
      this.#updatedAt = record.at;
    } else if (record.type === "end") {
      if (agentKeptTurn(record.outcome) && !this.#inCommand) this.sessionId = this.#latestSessionId;
      this.#updatedAt = record.at;
    }
  }

  summary(name: string, header: Header): ConversationSummary {
    const { engine, cwd, host, at: createdAt, forkedFrom } = header;
    const updatedAt = this.#updatedAt > createdAt ? this.#updatedAt : createdAt;
    return {
      name,
      engine,
      cwd,
      host,
      createdAt,
      updatedAt,
      forkedFrom,
      turnCount: this.turnCount,
      title: this.#title,
    };
  }
}

function titleOf(prompt: string): string {
  const opening = prompt.trimStart().slice(0, titleLength * 4);
  return Array.from(opening.replace(/\s+/g, " ")).slice(0, titleLength).join("").trimEnd();
}
