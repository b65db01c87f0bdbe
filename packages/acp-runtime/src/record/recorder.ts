import { isDeepStrictEqual } from "node:util";
import type { AgentEvent, Attachment } from "@rollcall/acp-client";
import type { EndRecord, LogRecord } from "../log/records.js";
import type { LogWriter } from "../log/writer.js";
import type { StoredSettings } from "../types/stored.js";
import { EventFold } from "./event-fold.js";
import { type Mask, maskRecord } from "./secrets.js";

export interface SentPrompt {
  text: string;
  attachments: readonly Attachment[];
  command: boolean;
}

/** Writes what one agent does to the log. Masking follows folding, so a key that came in two chunks is hidden too. */
export class Recorder {
  readonly #log: LogWriter;
  readonly #mask: Mask;
  readonly #fold = new EventFold();
  /** Written with the first prompt, so that a session which is opened and never used does not replace the one before it. */
  #session: LogRecord | undefined;

  constructor(log: LogWriter, mask: Mask, session: LogRecord) {
    this.#log = log;
    this.#mask = mask;
    this.#session = session;
  }

  settings(settings: StoredSettings): void {
    const record = maskRecord({ type: "settings" as const, ...settings }, this.#mask);
    const stored = { type: "settings", ...this.#log.state.settings };
    if (!isDeepStrictEqual(asJson(record), asJson(stored))) this.#log.append(record);
  }

  prompt({ text, attachments, command }: SentPrompt): void {
    const names = attachments.length > 0 ? attachments.map(nameOf) : undefined;
    const prompt: LogRecord = {
      type: "prompt",
      at: now(),
      text,
      attachments: names,
      command: command || undefined,
    };
    this.#write([...this.#fold.flush(), ...(this.#session ? [this.#session] : []), prompt]);
    this.#session = undefined;
  }

  event(event: AgentEvent): void {
    if (!this.#session) this.#write(this.#fold.add(event));
  }

  async end(ending: Omit<EndRecord, "type" | "at">): Promise<void> {
    this.#write([...this.#fold.flush(), { type: "end", at: now(), ...ending }]);
    await this.#log.sync();
  }

  /** Once the agent has gone: writes what came after its last turn's end. */
  close({ inOrder }: { inOrder: boolean }): void {
    const release: LogRecord[] = inOrder && !this.#session ? [{ type: "release" }] : [];
    this.#write([...this.#fold.flush(), ...release]);
  }

  #write(records: readonly LogRecord[]): void {
    if (records.length > 0) this.#log.append(...records.map((record) => maskRecord(record, this.#mask)));
  }
}

function nameOf(attachment: Attachment): string {
  if (attachment.type === "file") return attachment.path;
  // A `data:` URI is the contents.
  return "uri" in attachment ? attachment.uri.replace(/^(data:[^,]*),.*/s, "$1") : attachment.mimeType;
}

function asJson(value: unknown): unknown {
  return JSON.parse(JSON.stringify(value));
}

function now(): string {
  return new Date().toISOString();
}
