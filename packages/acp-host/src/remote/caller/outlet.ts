import { Readable } from "node:stream";
import { type AgentEvent, RollcallError } from "@rollcall/acp-client";

/** A turn's events, waiting for its one iterator. */
export class Outlet {
  /** Between the events stand callbacks, for those who wait until the reader has got that far. */
  readonly #queue = new Readable({ objectMode: true, read() {} });
  readonly #abandoned = new Promise((resolve) => this.#queue.once("close", resolve));
  #reader: "undecided" | "none" | "taken" = "undecided";

  push(event: AgentEvent): void {
    if (this.#reader !== "none" && !this.#queue.destroyed) this.#queue.push(event);
  }

  caughtUp(): Promise<unknown> | undefined {
    if (this.#reader !== "taken" || this.#queue.destroyed) return undefined;
    return Promise.race([new Promise((resolve) => this.#queue.push(resolve)), this.#abandoned]);
  }

  expectNoReader(): void {
    if (this.#reader !== "undecided") return;
    this.#reader = "none";
    while (this.#queue.readableLength > 0) this.#queue.read();
  }

  end(): void {
    this.#queue.push(null);
  }

  /** Yields every event, and then throws what `result` rejects with. */
  iterator(result: Promise<unknown>): AsyncIterator<AgentEvent> {
    if (this.#reader === "taken") throw new RollcallError("invalid-option", "A turn can be iterated once");
    this.#reader = "taken";
    return this.#read(result);
  }

  async *#read(result: Promise<unknown>): AsyncGenerator<AgentEvent> {
    for await (const item of this.#queue as AsyncIterable<AgentEvent | (() => void)>) {
      if (typeof item === "function") item();
      else yield item;
    }
    await result;
  }
}
