const ignore = () => {};

/** Calls a host's listener from inside a stream's event, where a throw or a rejection would crash the host. */
export function callListener<A, B>(listener: ((a: A, b: B) => unknown) | undefined, a: A, b: B): void {
  try {
    const result = listener?.(a, b);
    if (result instanceof Promise) result.catch(ignore);
  } catch {
    // There is no caller to tell, and the frames that follow are still good.
  }
}
