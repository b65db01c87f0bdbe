import type { Readable } from "node:stream";
import type { ConnectOptions } from "@rollcall/acp-client";
import { type ChildPeer, launch, type PeerHandlers, spawnLocal } from "@rollcall/acp-transport";

const longestLine = 16_384;
/** More is kept than shown, so that a credential across the cut is still whole when it is masked. */
const keptOfLine = 2 * longestLine;

/** Launches the engine. Each line of its stderr, and of its stdout that is no frame, goes masked to `onLog`. */
export async function startEngine(
  options: ConnectOptions,
  handlers: PeerHandlers,
  onLog: ((line: string) => void) | undefined,
): Promise<ChildPeer> {
  const log = (masked: string) => onLog?.(masked.slice(0, longestLine));
  let stderr: Readable | undefined;
  const engine = await launch({
    ...options,
    ...handlers,
    onNoise: log,
    async spawn(request) {
      const child = await (options.spawn ?? spawnLocal)(request);
      stderr = child.stderr;
      return child;
    },
  });
  if (stderr && onLog) readLines(stderr, (line) => log(engine.mask(line)));
  return engine;
}

/** Unlike `readline`, this keeps no more of a line than it will use. */
function readLines(stream: Readable, onLine: (line: string) => void): void {
  let unfinished = "";
  stream.on("data", (text: string) => {
    const lines = (unfinished + text).split(/\r?\n/);
    unfinished = lines.pop()?.slice(0, keptOfLine) ?? "";
    for (const line of lines) onLine(line);
  });
  stream.on("end", () => unfinished && onLine(unfinished));
}
