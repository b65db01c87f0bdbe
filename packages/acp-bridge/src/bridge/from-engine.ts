import type { VendorContext } from "@rollcall/acp-client";
import { fieldsOf, lookUp, methodNotFound, rpcCodes, textAt } from "@rollcall/helpers";
import { hasRpcCode } from "../server/rpc-error.js";
import type { Bridge } from "./bridge.js";
import { sendEvent, sendMode } from "./editor-updates.js";
import { askEditor } from "./questions/ask-editor.js";
import { relayPermission } from "./questions/permission.js";
import { checkEngineRequest } from "./sandboxed.js";

export function engineRequest(bridge: Bridge, method: string, params: unknown, signal: AbortSignal): unknown {
  const { agent, editor, options } = bridge;
  if (method === "initialize") {
    bridge.echoed = true;
    throw methodNotFound(method);
  }
  if (bridge.sandbox) checkEngineRequest(bridge.sandbox, method, params);
  const vendorHook = lookUp(options.dialect?.requests, method);
  if (vendorHook) return vendorHook(params, vendorContext(bridge, params, signal));
  if (method === "session/request_permission") return relayPermission(bridge, params, signal);

  // Plans lie outside the project, where an editor refuses to read or write.
  const answer = agent?.servePlanFile(method, params, signal) ?? editor.request(method, params, { signal });
  if (method !== "fs/read_text_file" || !options.dialect?.missingFileIsEmpty) return answer;
  return answer.catch((error: unknown) => {
    if (hasRpcCode(error, rpcCodes.resourceNotFound)) return { content: "" };
    throw error;
  });
}

export function engineNotification(bridge: Bridge, method: string, params: unknown): void {
  if (method === "session/update") return relayUpdate(bridge, params);
  bridge.editor.notify(method, params);
  lookUp(bridge.options.dialect?.notifications, method)?.(params, vendorContext(bridge, params));
}

function relayUpdate(bridge: Bridge, params: unknown): void {
  const { sessionId, update } = fieldsOf(params);
  const mode = modeSentAsText(bridge, update);
  if (mode === undefined) bridge.editor.notify("session/update", params);
  else sendMode(bridge, sessionId, mode);
  for (const turn of bridge.sessions.turnsOf(sessionId)) turn.read(update);
}

function modeSentAsText({ options }: Bridge, update: unknown): string | undefined {
  const text = textAt(update, "content", "text");
  if (fieldsOf(update).sessionUpdate !== "agent_message_chunk" || text === undefined) return undefined;
  return textAt(options.dialect?.readNotice?.(text), "mode");
}

/** Lets a profile's hook for a vendor's method act on the editor, in plain ACP. */
function vendorContext(bridge: Bridge, params: unknown, signal?: AbortSignal): VendorContext {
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
