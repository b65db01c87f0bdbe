import { setTimeout as sleep } from "node:timers/promises";

/** Polls for an effect that nothing announces. Resolves with whether it came in time. */
export async function until(
  condition: () => boolean | Promise<boolean>,
  limitMs: number,
  signal?: AbortSignal,
): Promise<boolean> {
  const deadline = performance.now() + limitMs;
  while (!(await condition())) {
    if (performance.now() > deadline) return false;
    await sleep(25, undefined, { signal });
  }
  return true;
}
