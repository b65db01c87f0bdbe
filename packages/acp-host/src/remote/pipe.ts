// Finds out that the pipe to a host has been cut, or that something else writes to it.
import { type Readable, Writable } from "node:stream";

const beatsPerWindow = 4;

/**
 * A cut cable ends no pipe, so each side beats, and gives the other up after a window of silence.
 * It counts beats and not the clock, so that waking from sleep is no silence.
 */
export class Heartbeat {
  #missed = 0;
  #timer: NodeJS.Timeout | undefined;

  /** Any byte is a sign of life, so that a large frame on a slow link is no silence. */
  listen(input: Readable): void {
    input.on("data", () => {
      this.#missed = 0;
    });
  }

  start(silenceMs: number, on: { beat(): void; silence(): void }): void {
    this.stop();
    if (silenceMs <= 0) return;
    const tick = () => (++this.#missed > beatsPerWindow ? on.silence() : on.beat());
    this.#timer = setInterval(tick, Math.min(silenceMs / beatsPerWindow, 2 ** 31 - 1)).unref();
  }

  stop(): void {
    clearInterval(this.#timer);
  }
}

// On a host, stdout may be shared with a background job of the login shell. What the job prints can land inside a
// frame, and even leave it valid JSON. So each of the worker's frames begins with the length of its rest.

const lengthField = /^\{"bytes":(\d+),/;
const batchLength = 2 ** 20;

/** Takes one frame for each write, and passes it on with its length. */
export function withLineLengths(output: Writable): Writable {
  async function send(lines: readonly string[]): Promise<void> {
    let batch = "";
    for (const [index, line] of lines.entries()) {
      batch += `{"bytes":${Buffer.byteLength(line) - "{\n".length},${line.slice(1)}`;
      // Several large frames together could be longer than a string can be.
      if (batch.length < batchLength && index + 1 < lines.length) continue;
      await new Promise<void>((resolve, reject) =>
        output.write(batch, (error) => (error ? reject(error) : resolve())),
      );
      batch = "";
    }
  }
  // A failed write reaches its callback too.
  output.on("error", () => {});
  return new Writable({
    decodeStrings: false,
    writev: (chunks, done) => void send(chunks.map(({ chunk }) => chunk as string)).then(() => done(), done),
  });
}

/**
 * Reports the start of each line that is not one whole frame. What a login prints before the first frame does no harm.
 * Call it before the frames' reader starts to listen.
 */
export function checkLineLengths(input: Readable, onDamage: (start: string) => void): void {
  let started = false;
  let start = "";
  let length = 0;
  let lastByte: number | undefined;

  function endLine(): void {
    const field = lengthField.exec(start);
    const expected = field ? field[0].length + Number(field[1]) : 0;
    // A route through Windows may put a carriage return at the end of each line.
    started ||= field !== null;
    if (started && length - (lastByte === 0x0d ? 1 : 0) !== expected) onDamage(start);
    [start, length, lastByte] = ["", 0, undefined];
  }

  input.on("data", (chunk: Buffer) => {
    for (let from = 0; from < chunk.length; ) {
      const newline = chunk.indexOf(0x0a, from);
      const to = newline === -1 ? chunk.length : newline;
      if (length < 32) start += chunk.toString("latin1", from, Math.min(to, from + 32));
      if (to > from) lastByte = chunk[to - 1];
      length += to - from;
      if (newline !== -1) endLine();
      from = to + 1;
    }
  });
}
