import type { Peer } from "@rollcall/acp-transport";

/**
 * Returns a function that runs a step which passes a frame on. When the step leaves `sink` full, `source` is not read
 * until `sink` has drained, or for `maxHoldMs`.
 */
export function backPressure(
  source: Peer,
  sink: Peer,
  maxHoldMs?: number,
): <Result>(step: () => Result) => Result {
  let release: (() => void) | undefined;
  let timer: NodeJS.Timeout | undefined;
  let awaited: Promise<void> | undefined;

  function resume(): void {
    clearTimeout(timer);
    release?.();
    release = undefined;
  }

  return (step) => {
    const result = step();
    const drained = release ? undefined : sink.drained();
    if (!drained) return result;
    release = source.hold();
    if (maxHoldMs !== undefined) timer = setTimeout(resume, maxHoldMs);
    if (drained !== awaited) void drained.then(resume);
    awaited = drained;
    return result;
  };
}
