import type { DisguisedQuestion } from "@rollcall/acp-client/relay";
import { fieldsOf } from "@rollcall/helpers";
import type { Bridge } from "../bridge.js";
import { sendMode } from "../editor-updates.js";
import { askEditor, selectedOption } from "./ask-editor.js";

/** Passes a permission request on, unless it is a question that its own options cannot answer. */
export async function relayPermission(
  bridge: Bridge,
  params: unknown,
  signal: AbortSignal,
): Promise<unknown> {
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
