import type { VendorContext } from "@rollcall/acp-client";
import type { DisguisedQuestion } from "@rollcall/acp-client/relay";
import { fieldsOf, lookUp, methodNotFound, rpcCodes, textAt } from "@rollcall/helpers";
import { hasRpcCode } from "../server/serve-acp.js";
import { askEditor, selectedOption } from "./ask-editor.js";
import { type Bridge, sendEvent, sendMode } from "./bridge.js";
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

/** Passes a permission request on, unless it is a question that its own options cannot answer. */
async function relayPermission(bridge: Bridge, params: unknown, signal: AbortSignal): Promise<unknown> {
  const sessionId = bridge.sessions.ownerOf(params);
  const [turn] = bridge.sessions.turnsOf(sessionId);
  // A turn in which a person was asked was not silent.
  turn?.allowEmpty();
  const reading = turn?.readQuestion(params);

  if (!reading?.respond || optionsAnswerIt(reading, params)) {
    const response = await bridge.editor.request("session/request_permission", params, { signal });
    const mode = reading && modeAfter(reading, selectedOption(response));
    if (mode !== undefined) sendMode(bridge, sessionId, mode);
    return response;
  }

  const signals = [signal, turn?.withdrawn];
  const answers = await askEditor(bridge, sessionId, reading.question, signals);
  if (!answers) return outcome(signals.some((each) => each?.aborted) ? undefined : reading.decline);
  const { optionId, fields, mode } = reading.respond(answers);
  if (mode !== undefined) sendMode(bridge, sessionId, mode);
  return { ...fields, ...outcome(optionId) };
}

function optionsAnswerIt({ question: { questions } }: DisguisedQuestion, params: unknown): boolean {
  const offered = [fieldsOf(params).options].flat().map((option) => fieldsOf(option).optionId);
  const [only, another] = questions;
  if (!only || another || only.options.length === 0) return false;
  return only.options.every(({ id }) => offered.includes(id));
}

/** Some engines leave plan mode and send no update. */
function modeAfter(reading: DisguisedQuestion, optionId: unknown): string | undefined {
  const [question] = reading.question.questions;
  const option = question?.options.find(({ id }) => id === optionId);
  return question && option && reading.respond?.({ [question.id]: [option.id] }).mode;
}

function outcome(optionId: string | undefined): object {
  return { outcome: optionId === undefined ? { outcome: "cancelled" } : { outcome: "selected", optionId } };
}
