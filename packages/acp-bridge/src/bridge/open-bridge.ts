import { setImmediate as nextTick } from "node:timers/promises";
import { type ConnectOptions, type DeclaredCapabilities, RollcallError } from "@rollcall/acp-client";
import { messageOf } from "@rollcall/acp-transport/internal";
import { type AcpHandlers, type AcpStreams, serveAcp } from "../server/serve-acp.js";
import { WireOrder } from "../server/wire-order.js";
import type { Bridge } from "./bridge.js";
import { atMost, firstRequestMs } from "./ending.js";
import { editorNotification, editorRequest } from "./from-editor.js";
import { engineNotification, engineRequest } from "./from-engine.js";
import { pace } from "./pace.js";
import { Sessions } from "./sessions.js";
import { startEngine } from "./start-engine.js";

/** An editor that is not read cannot be seen to leave, so an engine that stops reading only slows it down. */
const longestEditorHoldMs = 1000;

export interface Opening extends AcpStreams {
  options: ConnectOptions;
  declared: DeclaredCapabilities;
  onLog: ((line: string) => void) | undefined;
}

export interface OpenBridge {
  bridge: Bridge;
  /** Resolves with the reason once the engine is of no more use, and the editor has had every answer. */
  failed: Promise<RollcallError>;
}

/** Starts the engine, and joins it to the editor in both directions. */
export async function openBridge({ options, declared, onLog, ...streams }: Opening): Promise<OpenBridge> {
  const order = new WireOrder();
  const fromEngine = order.handlers({
    onRequest: (method, params, { signal }) =>
      paceEngine(() => engineRequest(bridge, method, params, signal)),
    onNotification: (method, params) => paceEngine(() => engineNotification(bridge, method, params)),
  });
  const engine = order.peer(await startEngine(options, fromEngine, onLog));

  const owed = new Set<Promise<unknown>>();
  let onAsked = () => {};
  const asked = new Promise<void>((resolve) => {
    onAsked = resolve;
  });
  const fromEditor: AcpHandlers = {
    async onRequest(method, params, { signal }) {
      const answer = paceEditor(() => editorRequest(bridge, method, params, signal));
      owed.add(answer);
      onAsked();
      try {
        return await answer;
      } catch (error) {
        if (method === "initialize" && !bridge.agent)
          engine.close(
            error instanceof RollcallError ? error : new RollcallError("protocol", messageOf(error)),
          );
        throw error;
      } finally {
        owed.delete(answer);
      }
    },
    onNotification: (method, params) => paceEditor(() => editorNotification(bridge, method, params)),
  };
  const editor = serveAcp(fromEditor, streams);

  const paceEngine = pace(engine, editor);
  const paceEditor = pace(editor, engine, longestEditorHoldMs);
  const shows = { forms: false, notices: false };
  const bridge: Bridge = {
    options,
    declared,
    engine,
    editor,
    sessions: new Sessions(),
    shows,
    echoed: false,
  };

  const failed = engine.closed.then(async (reason) => {
    await atMost(firstRequestMs, asked);
    await order.after(() => Promise.allSettled(owed));
    await nextTick();
    return reason;
  });
  return { bridge, failed };
}
