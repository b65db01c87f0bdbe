import type { Peer, PeerHandlers } from "@rollcall/acp-transport";

/**
 * Keeps one connection's frames in the order of the wire. A peer calls handlers at once but settles requests
 * through promises, so a notification would otherwise overtake the response that came before it in the same read.
 */
export class WireOrder {
  #waiting: (() => void)[] = [];
  #paused = false;

  handlers(handlers: Required<Pick<PeerHandlers, "onRequest" | "onNotification">>): PeerHandlers {
    return {
      onRequest: (method, params, context) => this.after(() => handlers.onRequest(method, params, context)),
      // As in the peer itself, a listener that fails has no caller to tell.
      onNotification: (method, params) =>
        void this.after(() => handlers.onNotification(method, params)).catch(() => {}),
    };
  }

  peer<Wrapped extends Peer>(peer: Wrapped): Wrapped {
    const request: Peer["request"] = (method, params, options) =>
      new Promise((resolve, reject) => {
        peer.request(method, params, options).then(this.#settling(resolve), this.#settling(reject));
      });
    return { ...peer, request };
  }

  /** Runs `step` after every frame that has been read. Like a response, it takes one microtask. */
  after<Result>(step: () => Result): Promise<Result> {
    // A promise's executor runs at once, and turns a throw into a rejection.
    const attempt = () => new Promise<Result>((resolve) => resolve(step()));
    return new Promise((resolve) => queueMicrotask(() => this.#run(() => resolve(attempt()))));
  }

  /** Frames after a response wait until every promise that depends on it has run. */
  #settling(settle: (value: unknown) => void): (value: unknown) => void {
    return (value) =>
      this.#run(() => {
        settle(value);
        this.#paused = true;
        setImmediate(() => this.#resume());
      });
  }

  #run(step: () => void): void {
    if (this.#paused) this.#waiting.push(step);
    else step();
  }

  #resume(): void {
    const waiting = this.#waiting;
    this.#waiting = [];
    this.#paused = false;
    for (const step of waiting) this.#run(step);
  }
}
