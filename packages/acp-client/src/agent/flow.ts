import type { Peer } from "@rollcall/acp-transport";

/**
 * Holds the agent back for slow consumers. While we wait for an answer the holds give way,
 * because the consumer may be the very one that waits.
 */
export class Flow {
  readonly #peer: Pick<Peer, "hold">;
  #holds = 0;
  #waits = 0;
  #release: (() => void) | undefined;

  constructor(peer: Pick<Peer, "hold">) {
    this.#peer = peer;
  }

  get held(): boolean {
    return this.#release !== undefined;
  }

  /** Call the result once to let go. */
  hold(): () => void {
    this.#change(1, 0);
    return () => this.#change(-1, 0);
  }

  /** Keeps reading until the result is called, once. */
  keepReading(): () => void {
    this.#change(0, 1);
    return () => this.#change(0, -1);
  }

  #change(holds: number, waits: number): void {
    this.#holds += holds;
    this.#waits += waits;
    const shouldHold = this.#holds > 0 && this.#waits === 0;
    if (shouldHold === this.held) return;
    const release = this.#release;
    this.#release = shouldHold ? this.#peer.hold() : undefined;
    release?.();
  }
}
