const ignore = () => {};

/** Calls a host's listener from inside a stream's event, where a throw or a rejection would crash the host. */
export function callListener<Args extends unknown[]>(
  listener: ((...args: Args) => unknown) | undefined,
  ...args: Args
): void {
  try {
    const result = listener?.(...args);
    if (result instanceof Promise) result.catch(ignore);
  } catch {
    // There is no caller to tell, and the frames that follow are still good.
  }
}
