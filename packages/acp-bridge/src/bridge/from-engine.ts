import { fieldsOf, rpcCodes } from "@rollcall/acp-transport/internal";
import { hasRpcCode, methodNotFound } from "../server/rpc-error.js";
import { type Bridge } from "./bridge.js";
import { relayPermission } from "./questions/permission.js";
import { showMode } from "./show.js";
import { vendorContext } from "./vendor-context.js";

export function engineRequest(bridge: Bridge, method: string, params: unknown, signal: AbortSignal): unknown {
  const { agent, editor, options } = bridge;
  if (method === "initialize") {
    bridge.echoed = true;
    throw methodNotFound(method);
  }
  const vendors = hookFor(options.dialect?.requests, method);
  if (vendors) return vendors(params, vendorContext(bridge, params, signal));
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
  hookFor(bridge.options.dialect?.notifications, method)?.(params, vendorContext(bridge, params));
}

function relayUpdate(bridge: Bridge, params: unknown): void {
  const { sessionId, update } = fieldsOf(params);
  const mode = modeSentAsText(bridge, update);
  if (mode === undefined) bridge.editor.notify("session/update", params);
  else showMode(bridge, sessionId, mode);
  for (const turn of bridge.sessions.turnsOf(sessionId)) turn.read(update);
}

function modeSentAsText({ options }: Bridge, update: unknown): string | undefined {
  const { sessionUpdate, content } = fieldsOf(update);
  const { text } = fieldsOf(content);
  if (sessionUpdate !== "agent_message_chunk" || typeof text !== "string") return undefined;
  const notice = options.dialect?.readNotice?.(text);
  return notice && "mode" in notice ? notice.mode : undefined;
}

/** The engine chooses the name, which may well be `constructor`. */
function hookFor<Hook>(hooks: Readonly<Record<string, Hook>> | undefined, method: string): Hook | undefined {
  return hooks && Object.hasOwn(hooks, method) ? hooks[method] : undefined;
}
