/** For a look at a file or a process that may be gone, or closed to us, by now. */
export function attempt<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}
