import type { VendorContext } from "@rollcall/acp-client";
import type { Bridge } from "./bridge.js";
import { sendEvent, sendMode } from "./editor-updates.js";
import { askEditor } from "./questions/ask-editor.js";

/** Lets a profile's hook for a vendor's method act on the editor, in plain ACP. */
export function vendorContext(bridge: Bridge, params: unknown, signal?: AbortSignal): VendorContext {
  const sessionId = bridge.sessions.ownerOf(params);
  const [turn] = bridge.sessions.turnsOf(sessionId);
  return {
    turnId: turn?.id,
    async ask(request) {
      if (sessionId === undefined) return undefined;
      turn?.push({ type: "question", request });
      return askEditor(bridge, sessionId, request, [signal, turn?.withdrawn]);
    },
    emit(event) {
      turn?.push(event);
      if (sessionId !== undefined) sendEvent(bridge, sessionId, event);
    },
    reportMode(mode) {
      if (sessionId !== undefined) sendMode(bridge, sessionId, mode);
    },
    endTurn: (stopReason) => turn?.endSoon(stopReason),
  };
}
