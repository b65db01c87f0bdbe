/** Node runs a longer timer at once. */
export const longestTimerMs: number = 2 ** 31 - 1;

/** Waits until the promise settles or the time is up, and leaves no timer behind. */
export function waitAtMost(ms: number, promise: Promise<unknown>): Promise<void> {
  return new Promise((resolve) => {
    // A host that was busy runs its timers before its I/O, so what has arrived meanwhile gets one more turn.
    const timer = setTimeout(() => setImmediate(resolve), Math.min(ms, longestTimerMs));
    const finish = () => {
      clearTimeout(timer);
      resolve();
    };
    promise.then(finish, finish);
  });
}

/** Calls the listener when the signal fires, or at once if it has fired. The result removes the listener. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (signal?.aborted) listener();
  signal?.addEventListener("abort", listener);
  return () => signal?.removeEventListener("abort", listener);
}

/** Milliseconds since this process began. `performance.now()` would do, but its first use loads eight of Node's modules. */
export function elapsedMs(): number {
  return process.uptime() * 1000;
}
