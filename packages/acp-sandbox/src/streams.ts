import { Writable } from "node:stream";
import type { Peer } from "@rollcall/acp-transport";
import { type Fields, textOf } from "@rollcall/helpers";

/** The sending end of a stream that travels over a peer. Each write waits for the reader, so nothing piles up. */
export function remoteStream(peer: Peer, name: string): Writable {
  const send = (data: string | undefined, done: (error?: Error) => void) =>
    void peer.request("stream", { name, data }).then(() => done(), done);
  return new Writable({
    writev: (chunks, done) => send(Buffer.concat(chunks.map(({ chunk }) => chunk)).toString("base64"), done),
    final: (done) => send(undefined, done),
  }).on("error", () => {});
}

/** The receiving ends, by name. */
export class StreamReceivers {
  readonly #byName = new Map<unknown, { target: Writable; onData?: (chunk: Buffer) => void }>();

  add(name: string, target: Writable, onData?: (chunk: Buffer) => void): void {
    this.#byName.set(name, { target, onData });
    target.once("close", () => this.#byName.delete(name));
  }

  /** Answers a `stream` request. One without data ends the stream. */
  async receive({ name, data }: Fields): Promise<void> {
    const { target, onData } = this.#byName.get(name) ?? {};
    const text = textOf(data);
    if (!target?.writable) throw new Error("The stream is closed");
    if (text === undefined) return void target.end();
    const chunk = Buffer.from(text, "base64");
    onData?.(chunk);
    await new Promise<void>((resolve) => {
      const done = () => {
        target.off("close", done);
        resolve();
      };
      target.once("close", done).write(chunk, done);
    });
  }

  endAll(): void {
    for (const { target } of this.#byName.values()) target.end();
  }
}
