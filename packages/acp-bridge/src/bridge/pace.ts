import type { Peer } from "@rollcall/acp-transport";

/** Runs a step that passes a frame on. */
export type Pace = <Result>(pass: () => Result) => Result;

/** Stops reading `source` whenever a step leaves `sink` full, for no longer than `atMostMs` at a time. */
export function pace(source: Peer, sink: Peer, atMostMs?: number): Pace {
  let release: (() => void) | undefined;
  let timer: NodeJS.Timeout | undefined;
  let awaited: Promise<void> | undefined;

  function letGo(): void {
    clearTimeout(timer);
    release?.();
    release = undefined;
  }

  return (pass) => {
    const result = pass();
    const drained = release ? undefined : sink.drained();
    if (!drained) return result;
    release = source.hold();
    if (atMostMs !== undefined) timer = setTimeout(letGo, atMostMs);
    if (drained !== awaited) void drained.then(letGo);
    awaited = drained;
    return result;
  };
}
