import { RollcallError } from "@rollcall/acp-client";
import { asRollcallError } from "../boundary.js";
import type { Backoff, ConnectToHost } from "./types.js";

export type LiveHost = Awaited<ReturnType<ConnectToHost>>;

interface ReconnectOptions {
  connect: ConnectToHost;
  backoff?: Backoff;
  onConnected(): void;
  onError(error: RollcallError): void;
}

const defaultMaxMs = 60_000;

/** Keeps one connection to a host, and makes another when it ends. */
export class ReconnectingHost {
  host: LiveHost | undefined;
  /** Set while an attempt is under way. */
  connecting: Promise<void> | undefined;
  readonly #options: ReconnectOptions;
  readonly #closing = new AbortController();
  #failures = 0;
  #retry: NodeJS.Timeout | undefined;

  constructor(options: ReconnectOptions) {
    this.#options = options;
  }

  /** Connects now, unless it is connected or about to be. */
  connectNow(): void {
    if (this.host || this.connecting || this.#closing.signal.aborted) return;
    clearTimeout(this.#retry);
    this.connecting = this.#attempt().finally(() => {
      this.connecting = undefined;
    });
  }

  async close(): Promise<void> {
    clearTimeout(this.#retry);
    this.#closing.abort();
    await this.connecting;
    const { host } = this;
    this.host = undefined;
    await host?.close();
  }

  async #attempt(): Promise<void> {
    try {
      this.host = await this.#options.connect({ signal: this.#closing.signal });
    } catch (error) {
      return this.#failed(asRollcallError(error, "host-unreachable"));
    }
    const since = performance.now();
    void this.host.closed.then((reason) => {
      // A worker that starts and then dies must back off too, so only a long life clears the count.
      if (performance.now() - since >= (this.#options.backoff?.maxMs ?? defaultMaxMs)) this.#failures = 0;
      this.#failed(reason);
    });
    if (!this.#closing.signal.aborted) this.#options.onConnected();
  }

  #failed(error: RollcallError): void {
    if (this.#closing.signal.aborted) return;
    this.host = undefined;
    const { firstMs = 1000, maxMs = defaultMaxMs, attempts = 8 } = this.#options.backoff ?? {};
    const delay = Math.min(firstMs * 2 ** this.#failures++, maxMs);
    const triesAgain = this.#failures < attempts;
    if (triesAgain) this.#retry = setTimeout(() => this.connectNow(), delay);
    this.#options.onError(error);
    if (triesAgain) return;
    const message = `Gave up on the host after ${this.#failures} failures in a row: ${error.message}`;
    this.#options.onError(new RollcallError("host-given-up", message, { cause: error }));
  }
}
