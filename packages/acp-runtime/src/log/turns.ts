import type { StoredEntry, StoredTurn } from "../types/stored.js";
import type { LogRecord } from "./records.js";

/** Gathers records into turns. What follows a turn's end, such as background work, joins that turn. */
export class TurnFold {
  readonly #turns: (Omit<StoredTurn, "entries"> & { entries: (StoredEntry | undefined)[] })[] = [];
  /** Where in the latest turn each tool call, message and plan stands. */
  readonly #indexes = new Map<string, number[]>();
  #engine = "";

  apply(record: LogRecord): void {
    switch (record.type) {
      case "settings":
      case "release":
        return;
      case "session":
        this.#engine = record.engine;
        return;
      case "prompt": {
        const { at: startedAt, text: prompt, attachments = [] } = record;
        this.#turns.push({
          startedAt,
          engine: this.#engine,
          prompt,
          attachments,
          entries: [],
          outcome: "unfinished",
        });
        return this.#indexes.clear();
      }
      case "end": {
        const { type: _type, at: _at, ...ending } = record;
        Object.assign(this.#turns.at(-1) ?? {}, ending);
        return;
      }
      case "tool":
        return this.#replace(`tool ${record.call.id}`, record);
      case "plan":
        return this.#replace("plan", record);
      case "revision": {
        const { of: type, text, messageId } = record;
        return this.#replace(`${type} ${messageId}`, { type, text, messageId });
      }
      default:
        return this.#add("messageId" in record ? `${record.type} ${record.messageId}` : record.type, record);
    }
  }

  turns(): StoredTurn[] {
    return this.#turns.map((turn) => ({
      ...turn,
      entries: turn.entries.filter((entry) => entry !== undefined),
    }));
  }

  #add(key: string, entry: StoredEntry): void {
    const entries = this.#turns.at(-1)?.entries;
    if (!entries) return;
    const indexes = this.#indexes.get(key) ?? [];
    indexes.push(entries.push(entry) - 1);
    this.#indexes.set(key, indexes);
  }

  #replace(key: string, entry: StoredEntry): void {
    const entries = this.#turns.at(-1)?.entries;
    const indexes = this.#indexes.get(key) ?? [];
    const [first] = indexes;
    if (!entries || first === undefined) return this.#add(key, entry);
    entries[first] = entry;
    for (const index of indexes.splice(1)) entries[index] = undefined;
  }
}
