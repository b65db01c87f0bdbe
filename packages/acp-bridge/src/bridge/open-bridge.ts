import type { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { setImmediate as nextTick } from "node:timers/promises";
import { type ConnectOptions, type DeclaredCapabilities, RollcallError } from "@rollcall/acp-client";
import { startSandbox } from "@rollcall/acp-client/internal";
import { type ChildPeer, launch, type Peer, type PeerHandlers, spawnLocal } from "@rollcall/acp-transport";
import { messageOf, onAbort, waitAtMost } from "@rollcall/helpers";
import { type AcpHandlers, type AcpStreams, serveAcp } from "../server/serve-acp.js";
import { WireOrder } from "../server/wire-order.js";
import type { Bridge } from "./bridge.js";
import { editorNotification, editorRequest } from "./from-editor.js";
import { engineNotification, engineRequest } from "./from-engine.js";
import { noticeReporter } from "./sandboxed.js";
import { Sessions } from "./sessions.js";

/** While we do not read the editor we cannot see it leave, so each pause in reading it is short. */
const longestEditorHoldMs = 1000;

interface Launch extends AcpStreams {
  options: ConnectOptions;
  declared: DeclaredCapabilities;
  onLog: ((line: string) => void) | undefined;
}

interface OpenBridge {
  bridge: Bridge;
  /** Resolves with the reason once the engine has ended, and the editor has had every answer. */
  failed: Promise<RollcallError>;
}

/** Starts the engine, and joins it to the editor in both directions. */
export async function openBridge({ options, declared, onLog, ...streams }: Launch): Promise<OpenBridge> {
  const order = new WireOrder();
  const fromEngine = order.handlers({
    onRequest: (method, params, { signal }) => toEditor(() => engineRequest(bridge, method, params, signal)),
    onNotification: (method, params) => toEditor(() => engineNotification(bridge, method, params)),
  });
  let opened: Bridge | undefined;
  const report = noticeReporter(() => opened, onLog);
  const sandbox = options.confinement && (await startSandbox(options, report));
  const engine = order.peer(
    await startEngine({ ...options, spawn: sandbox?.spawn ?? options.spawn }, fromEngine, onLog),
  );

  const openAnswers = new Set<Promise<unknown>>();
  let onFirstRequest = () => {};
  const firstRequest = new Promise<void>((resolve) => {
    onFirstRequest = resolve;
  });
  const fromEditor: AcpHandlers = {
    async onRequest(method, params, { signal }) {
      const answer = toEngine(() => editorRequest(bridge, method, params, signal));
      openAnswers.add(answer);
      onFirstRequest();
      try {
        return await answer;
      } catch (error) {
        if (method === "initialize" && !bridge.agent)
          engine.close(
            error instanceof RollcallError ? error : new RollcallError("protocol", messageOf(error)),
          );
        throw error;
      } finally {
        openAnswers.delete(answer);
      }
    },
    onNotification: (method, params) => toEngine(() => editorNotification(bridge, method, params)),
  };
  const editor = serveAcp(fromEditor, streams);

  const toEditor = backPressure(engine, editor);
  const toEngine = backPressure(editor, engine, longestEditorHoldMs);
  const bridge: Bridge = { options, declared, engine, editor, sandbox, sessions: new Sessions() };
  opened = bridge;

  const failed = engine.closed.then(async (reason) => {
    await waitAtMost(firstRequestMs, firstRequest);
    await order.after(() => Promise.allSettled(openAnswers));
    await nextTick();
    return reason;
  });
  return { bridge, failed };
}

/**
 * Returns a function that runs a step which passes a frame on. When the step leaves `sink` full, `source` is not read
 * until `sink` has drained, or for `maxHoldMs`.
 */
function backPressure(source: Peer, sink: Peer, maxHoldMs?: number): <Result>(step: () => Result) => Result {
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

const longestLine = 16_384;
/** More is kept than shown, so that a credential across the cut is still whole when it is masked. */
const keptOfLine = 2 * longestLine;

/** Launches the engine. Each line of its stderr, and of its stdout that is no frame, goes masked to `onLog`. */
async function startEngine(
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
const firstRequestMs = 2000;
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
