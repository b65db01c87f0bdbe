import { fstatSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isatty } from "node:tty";
import { childEnvironment } from "@rollcall/acp-transport";
import { Masker, maskJson, printableJson } from "@rollcall/helpers";

/** Hides credentials in all that the command prints. The setup adds those of the config and the flags. */
export const masker: Masker = new Masker(childEnvironment().secrets);

// An import would load all that `util` leaves for later, worker threads included.
const { styleText } = process.getBuiltinModule("node:util");

const names = ["bold", "dim", "italic", "red", "green", "yellow", "cyan"] as const;

export type Style = Record<(typeof names)[number], (text: string) => string>;

export function createStyle(colored: boolean): Style {
  const paint = (name: keyof Style) => (text: string) =>
    colored && text ? styleText(name, text, { validateStream: false }) : text;
  return Object.fromEntries(names.map((name) => [name, paint(name)])) as Style;
}

/** One of our two outputs. It batches writes. Pass an agent's text through `plain` first. */
export interface Channel {
  write(this: void, text: string): void;
  writeLines(lines: readonly string[]): void;
  /** For data that must stay exactly as it is, such as a patch. */
  writeBytes(bytes: Uint8Array): void;
  /** Hands what is batched to the stream, before something else writes to it. */
  flush(): void;
  /** A promise while the reader is behind, and nothing otherwise. */
  backlog(): Promise<void> | undefined;
  /** Fires with the error when a write fails, as when the reader has left. Later writes are dropped. */
  readonly closed: AbortSignal;
  /** Whether it is a terminal that can redraw lines. */
  readonly isTerminal: boolean;
  /** Infinite off a terminal. */
  readonly columns: number;
  /** Colours, or nothing where they are unwanted. */
  readonly style: Style;
}

/** Only one channel has a batch at a time, so that the two keep their order on a shared terminal. */
let flushBatch: (() => void) | undefined;
const lastWrites = new Map<string, Promise<void>>();

function createChannel(name: "stdout" | "stderr", descriptor: number): Channel {
  const closed = new AbortController();
  const isTerminal = isatty(descriptor) && process.env.TERM !== "dumb";
  let stream: NodeJS.WriteStream | undefined;
  let batch = "";

  function flush() {
    if (flushBatch !== flush) return;
    // A last guard, for long secrets alone: a short one could match a number in JSON, or one of our own words.
    const text = masker.maskLong(batch);
    batch = "";
    flushBatch = undefined;
    send(text);
  }

  function send(text: string | Uint8Array) {
    if (closed.signal.aborted) return;
    // Without a listener an error would throw. It is handled where the write learns of it.
    const target = (stream ??= process[name].on("error", () => {}));
    const written = new Promise<void>((resolve) => {
      target.write(text, (error) => {
        if (error) closed.abort(error);
        resolve();
      });
    });
    lastWrites.set(name, written);
  }

  function write(text: string) {
    if (flushBatch !== flush) {
      flushBatch?.();
      flushBatch = flush;
      process.nextTick(flush);
    }
    batch += text;
  }

  return {
    write,
    writeLines: (lines) => write(joinLines(lines)),
    writeBytes(bytes) {
      flushBatch?.();
      send(bytes);
    },
    flush,
    backlog: () =>
      stream?.writableNeedDrain && stream.writableLength > 0 ? lastWrites.get(name) : undefined,
    closed: closed.signal,
    isTerminal,
    get columns() {
      return isTerminal ? process[name].columns || 80 : Number.POSITIVE_INFINITY;
    },
    style: createStyle(isTerminal && process[name].hasColors()),
  };
}

export const stdout: Channel = createChannel("stdout", 1);
export const stderr: Channel = createChannel("stderr", 2);

/** Whether both outputs go to one file or pipe, as after `2>&1`. */
export function goToOneFile(): boolean {
  try {
    const [out, err] = [fstatSync(1, { bigint: true }), fstatSync(2, { bigint: true })];
    // A pipe on Windows may have no number.
    return out.ino !== 0n && out.ino === err.ino && out.dev === err.dev;
  } catch {
    return false;
  }
}

/** Resolves once all output has left. Unless `patient`, a reader that has stalled gets one second. */
export async function flushOutput({ patient = true }: { patient?: boolean } = {}): Promise<void> {
  flushBatch?.();
  const written = Promise.all(lastWrites.values());
  await (patient ? written : Promise.race([written, sleep(1000)]));
}

/** JSON that loses nothing but credentials, and is safe on a terminal, with a newline after it. */
export function jsonLine(value: unknown, indent?: number): string {
  return `${printableJson(maskJson(value, masker), indent)}\n`;
}

export function joinLines(lines: readonly string[]): string {
  return lines.map((line) => `${line}\n`).join("");
}
