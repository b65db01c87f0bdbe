import type { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTick } from "node:timers/promises";
import type { ConnectOptions } from "@rollcall/acp-client";
import { type ChildPeer, launch, type PeerHandlers, spawnLocal } from "@rollcall/acp-transport";
import { onAbort, waitAtMost } from "@rollcall/helpers";
import { type AcpStreams, serveAcp } from "../server/serve-acp.js";
import type { Bridge } from "./bridge.js";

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

/** An editor shows the error that answers its first request, but shows almost nothing if we only exit. */
export const firstRequestMs = 2000;
const closeSessionsMs = 3000;
const graceAfterSignalMs = 500;
const flushMs = 5000;

/** For an engine that could not be launched: tells the editor why, and then throws the same error. */
export async function refuseFirstRequest(error: unknown, streams: Required<AcpStreams>): Promise<never> {
  function onRequest(): never {
    void nextTick().then(() => editor.close());
    throw error;
  }
  const editor = serveAcp({ onRequest }, streams);
  await waitAtMost(firstRequestMs, editor.closed);
  editor.close();
  await flushed(streams.output);
  throw error;
}

/** Closes the sessions, then the engine. A signal shortens the wait, since an editor's next one is SIGKILL. */
export async function stopEngine({ agent, engine, sessions }: Bridge, signal?: AbortSignal): Promise<void> {
  if (!agent) return engine.kill();
  const open = agent.advertised.close ? sessions.open : [];
  const closing = Promise.allSettled(open.map((sessionId) => engine.request("session/close", { sessionId })));
  const stopListening = onAbort(signal, () => void engine.shutdown({ graceMs: graceAfterSignalMs }));
  await waitAtMost(closeSessionsMs, closing);
  await engine.shutdown();
  stopListening();
}

/** Resolves once the editor has read what was written, or is gone, or the time is up. */
export function flushed(output: Writable): Promise<void> {
  return waitAtMost(flushMs, finished(output, { readable: false }));
}
