import type { Writable } from "node:stream";

interface WriterEvents {
  onWrite: ((json: string) => void) | undefined;
  onEnd: (cause?: unknown) => void;
}

/** Writes one frame a line, and nothing once the stream has ended or failed. */
export class Writer {
  readonly #output: Writable;
  readonly #onWrite: WriterEvents["onWrite"];
  #ended = false;
  #drained: Promise<void> | undefined;
  #resolveDrained: (() => void) | undefined;

  constructor(output: Writable, { onWrite, onEnd }: WriterEvents) {
    this.#output = output;
    this.#onWrite = onWrite;
    const broken = (cause?: unknown) => {
      if (this.#ended) return;
      this.#ended = true;
      this.#wake();
      onEnd(cause);
    };
    output.on("drain", () => this.#wake());
    output.on("error", broken).on("close", () => broken());
    if (!output.writable) queueMicrotask(broken);
  }

  write(json: string): void {
    if (this.#ended) return;
    this.#onWrite?.(json);
    this.#output.write(`${json}\n`);
  }

  drained(): Promise<void> | undefined {
    if (this.#ended || !this.#output.writableNeedDrain) return undefined;
    this.#drained ??= new Promise((resolve) => {
      this.#resolveDrained = resolve;
    });
    return this.#drained;
  }

  end(): void {
    if (this.#ended) return;
    this.#ended = true;
    this.#wake();
    this.#output.end();
  }

  #wake(): void {
    this.#drained = undefined;
    this.#resolveDrained?.();
  }
}
