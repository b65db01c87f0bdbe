import type { Readable } from "node:stream";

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
