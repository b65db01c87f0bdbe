import type { Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTick, setTimeout as sleep } from "node:timers/promises";
import { type AcpStreams, serveAcp } from "../server/serve-acp.js";
import type { Bridge } from "./bridge.js";

/** An editor shows the error that answers its first request, and for a bare exit shows next to nothing. */
export const firstRequestMs = 2000;
const closeSessionsMs = 3000;
const hurriedGraceMs = 500;
const flushMs = 5000;

/** For an engine that could not be launched: tells the editor why, and then throws the same error. */
export async function refuseFirstRequest(error: unknown, streams: Required<AcpStreams>): Promise<never> {
  const editor = serveAcp(
    {
      onRequest() {
        void nextTick().then(() => editor.close());
        throw error;
      },
    },
    streams,
  );
  await atMost(firstRequestMs, editor.closed);
  editor.close();
  await flushed(streams.output);
  throw error;
}

/** The ladder of a shutdown. A signal hurries it, since an editor's next one is SIGKILL. */
export async function stopEngine({ agent, engine, sessions }: Bridge, signal?: AbortSignal): Promise<void> {
  if (!agent) return engine.kill();
  const hurry = () => void engine.shutdown({ graceMs: hurriedGraceMs });
  const open = agent.advertised.close ? sessions.open : [];
  const closing = Promise.allSettled(open.map((sessionId) => engine.request("session/close", { sessionId })));
  if (signal?.aborted) hurry();
  signal?.addEventListener("abort", hurry);
  await atMost(closeSessionsMs, closing);
  await engine.shutdown();
  signal?.removeEventListener("abort", hurry);
}

/** Resolves once the editor has taken what was written, or is gone, or has had its time. */
export function flushed(output: Writable): Promise<void> {
  return atMost(flushMs, Promise.allSettled([finished(output, { readable: false })]));
}

export async function atMost(limitMs: number, work: Promise<unknown>): Promise<void> {
  const over = new AbortController();
  await Promise.race([work, sleep(limitMs, undefined, { signal: over.signal })]).finally(() => over.abort());
}
