import { setImmediate as nextTick } from "node:timers/promises";
import { type ConnectOptions, type DeclaredCapabilities, RollcallError } from "@rollcall/acp-client";
import { startSandbox } from "@rollcall/acp-client/internal";
import type { Peer } from "@rollcall/acp-transport";
import { messageOf, waitAtMost } from "@rollcall/helpers";
import { type AcpHandlers, type AcpStreams, serveAcp } from "../server/serve-acp.js";
import { WireOrder } from "../server/wire-order.js";
import type { Bridge } from "./bridge.js";
import { firstRequestMs, startEngine } from "./engine-process.js";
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
