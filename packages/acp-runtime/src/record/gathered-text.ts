import type { LogRecord } from "../log/records.js";
import type { Mask } from "./secrets.js";

export type TextFilter = ReturnType<Mask["filter"]>;

/** Text that arrives in chunks, and is recorded in fewer and larger pieces. */
export class GatheredText {
  readonly #filter: TextFilter;
  readonly #toRecord: (text: string, continues: true | undefined) => LogRecord;
  #waiting = "";
  #continues: true | undefined;

  constructor(filter: TextFilter, toRecord: (text: string, continues: true | undefined) => LogRecord) {
    this.#filter = filter;
    this.#toRecord = toRecord;
  }

  add(chunk: string): void {
    this.#waiting += chunk;
  }

  take({ isEnd }: { isEnd: boolean }): LogRecord[] {
    const text = (this.#waiting && this.#filter.push(this.#waiting)) + (isEnd ? this.#filter.end() : "");
    this.#waiting = "";
    if (text === "") return [];
    const record = this.#toRecord(text, this.#continues);
    this.#continues = true;
    return [record];
  }
}
