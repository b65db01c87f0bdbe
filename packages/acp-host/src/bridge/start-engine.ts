import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import type { ConnectOptions } from "@rollcall/acp-client";
import { type ChildPeer, launch, type PeerHandlers, spawnLocal } from "@rollcall/acp-transport";

/** Launches the engine. Each line of its stderr, and of its stdout that is no frame, goes masked to `onLog`. */
export async function startEngine(
  options: ConnectOptions,
  handlers: PeerHandlers,
  onLog: ((line: string) => void) | undefined,
): Promise<ChildPeer> {
  let stderr: Readable | undefined;
  const engine = await launch({
    ...options,
    ...handlers,
    onNoise: onLog,
    async spawn(request) {
      const child = await (options.spawn ?? spawnLocal)(request);
      stderr = child.stderr;
      return child;
    },
  });
  if (stderr && onLog) {
    createInterface({ input: stderr, crlfDelay: Number.POSITIVE_INFINITY })
      .on("line", (line) => onLog(engine.mask(line)))
      .on("error", () => {});
  }
  return engine;
}
