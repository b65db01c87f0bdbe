import type { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTick } from "node:timers/promises";
import { onAbort, waitAtMost } from "@rollcall/helpers";
import { type AcpStreams, serveAcp } from "../server/serve-acp.js";
import type { Bridge } from "./bridge.js";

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
