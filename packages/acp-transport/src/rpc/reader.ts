import { constants } from "node:buffer";
import type { Readable } from "node:stream";
import { isNestedTooDeeply, RollcallError } from "@rollcall/helpers";
import { type Frame, parseFrame, recoverFrames } from "../framing/frame.js";
import { LineSplitter } from "../framing/lines.js";
import type { FramingOptions } from "./types.js";

const DEFAULT_MAX_FRAME_BYTES = 128 * 1024 * 1024;
/** A hold takes effect between pieces of this size, so that few frames are in memory at once. */
const PIECE_BYTES = 8 * 1024;

/** A frame that was not parsed, because it is nested too deeply. */
class DeepFrame {
  constructor(readonly json: string) {}
}

interface ReaderEvents {
  aroundRead(read: () => void): void;
  onFrame(frame: Frame): void;
  onNoise(text: string): void;
  onOverflow(): void;
  onTooDeep(json: string): void;
  onEnd(cause?: unknown): void;
}

export function frameLimit({ maxFrameBytes = DEFAULT_MAX_FRAME_BYTES }: FramingOptions): number {
  if (maxFrameBytes >= 1 && maxFrameBytes <= constants.MAX_STRING_LENGTH) return maxFrameBytes;
  throw new RollcallError(
    "invalid-option",
    `maxFrameBytes must be from 1 to ${constants.MAX_STRING_LENGTH}, not ${maxFrameBytes}`,
  );
}

/** Turns a stream into frames and noise. */
export class Reader {
  readonly #input: Readable;
  readonly #events: ReaderEvents;
  readonly #maxDepth: number;
  readonly #lines: LineSplitter;
  readonly #pieces: Buffer[] = [];
  #splitting = false;
  #holds = 0;
  #state: "reading" | "draining" | "stopped" = "reading";

  constructor(input: Readable, limits: { bytes: number; depth: number }, events: ReaderEvents) {
    this.#maxDepth = limits.depth;
    this.#input = input;
    this.#events = events;
    this.#lines = new LineSplitter(limits.bytes, (line) => this.#readLine(line));
    const end = (cause?: unknown) => {
      this.flush();
      events.onEnd(cause);
    };
    input.on("data", this.#readChunk).on("error", end).on("end", end);
    input.on("close", () => end()).resume();
    if (!input.readable) queueMicrotask(end);
  }

  hold(): () => void {
    let held = true;
    if (++this.#holds === 1 && this.#state === "reading") this.#input.pause();
    return () => {
      if (held && --this.#holds === 0) process.nextTick(() => this.#resume());
      held = false;
    };
  }

  /** Reads what is left whatever the holds, for when the writer is dead and there is nobody to slow down. */
  drain(): void {
    if (this.#state !== "reading") return;
    this.#state = "draining";
    process.nextTick(() => this.#resume());
  }

  /** Reads what a hold has kept back, and a last line that has no LF. */
  flush(): void {
    this.#split({ toTheEnd: true });
    this.#lines.flush();
  }

  unfinishedLine(maxBytes: number): string {
    return this.#lines.peek(maxBytes);
  }

  stop(): void {
    this.#state = "stopped";
    this.#pieces.length = 0;
    this.#lines.discard();
    this.#input.off("data", this.#readChunk).pause();
  }

  get #mayRead(): boolean {
    return this.#state === "reading" ? this.#holds === 0 : this.#state === "draining";
  }

  #resume(): void {
    this.#split();
    if (this.#mayRead) this.#input.resume();
  }

  readonly #readChunk = (chunk: Buffer | string): void => {
    let bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    for (; bytes.length > PIECE_BYTES; bytes = bytes.subarray(PIECE_BYTES)) {
      this.#pieces.push(bytes.subarray(0, PIECE_BYTES));
    }
    this.#pieces.push(bytes);
    this.#split();
  };

  #split({ toTheEnd = false } = {}): void {
    // Over in-process streams, our answer to one frame can bring the next read before this one is done.
    if (this.#splitting) return;
    this.#splitting = true;
    this.#events.aroundRead(() => {
      while (this.#pieces.length > 0 && (toTheEnd || this.#mayRead)) {
        if (!this.#lines.push(this.#pieces.shift() as Buffer)) this.#events.onOverflow();
      }
    });
    this.#splitting = false;
  }

  #readLine(line: string): void {
    // A failed parse is slow, so a flood of plain text does not get one for each line.
    const frame = line[0] === "{" || line[0] === "[" ? this.#parse(line) : undefined;
    if (frame) return this.#deliver(frame);
    for (const part of recoverFrames(line, this.#parse)) this.#deliver(part);
  }

  readonly #parse = (text: string): Frame | DeepFrame | undefined => {
    if (!isNestedTooDeeply(text, this.#maxDepth)) return parseFrame(text);
    return text.includes('"jsonrpc"') ? new DeepFrame(text) : undefined;
  };

  #deliver(part: Frame | DeepFrame | string): void {
    if (this.#state === "stopped") return;
    if (typeof part === "string") this.#events.onNoise(part);
    else if (part instanceof DeepFrame) this.#events.onTooDeep(part.json);
    else this.#events.onFrame(part);
  }
}
