import { stdout } from "../output/channel.js";
import { Interruption } from "./errors.js";

const signals = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** npm and pnpm forward a Ctrl-C that the terminal has already sent us, and that is no second press. */
const echoMs = 100;

export interface Interrupts {
  /** Fires on the first interruption. Its reason is the error to report. */
  cancel: AbortSignal;
  /** Fires on the second. */
  kill: AbortSignal;
  /** Counts as an interruption, for a deadline or for Ctrl-C in a prompt. */
  interrupt(this: void, reason?: Error): void;
  /** Gives the signals their usual meaning back. */
  release(): void;
}

/** Runs a task that signals can stop. Whatever it gives after an interruption, the interruption is thrown. */
export async function interruptible<Result>(
  task: (interrupts: Interrupts) => Promise<Result>,
): Promise<Result> {
  const interrupts = watchInterrupts();
  return task(interrupts).finally(() => {
    interrupts.release();
    interrupts.cancel.throwIfAborted();
  });
}

/** Turns signals and a closed stdout into an orderly stop. */
export function watchInterrupts(): Interrupts {
  const cancel = new AbortController();
  const kill = new AbortController();
  let firstAt = 0;

  function interrupt(reason: Error = new Interruption("SIGINT")) {
    if (!cancel.signal.aborted) {
      firstAt = performance.now();
      cancel.abort(reason);
    } else if (performance.now() - firstAt > echoMs) kill.abort(reason);
  }

  const onSignal = (signal: NodeJS.Signals) => interrupt(new Interruption(signal));
  const onClosedPipe = () => cancel.abort(new Interruption("SIGPIPE"));
  for (const signal of signals) process.on(signal, onSignal);
  stdout.closed.addEventListener("abort", onClosedPipe);

  return {
    cancel: cancel.signal,
    kill: kill.signal,
    interrupt,
    release() {
      for (const signal of signals) process.off(signal, onSignal);
      stdout.closed.removeEventListener("abort", onClosedPipe);
    },
  };
}
