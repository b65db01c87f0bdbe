import type { Question, QuestionOption, QuestionRequest } from "@rollcall/acp-client";
import { type Fields, fieldsOf, rpcCodes } from "@rollcall/helpers";
import { hasRpcCode } from "../server/serve-acp.js";
import { type Bridge, sendUpdate } from "./bridge.js";

/** Puts a question or a plan to the person at the editor. Gives nothing if they decline, or if a signal fires. */
export async function askEditor(
  bridge: Bridge,
  sessionId: unknown,
  request: QuestionRequest,
  signals: readonly (AbortSignal | undefined)[],
): Promise<Record<string, string[]> | undefined> {
  const signal = AbortSignal.any(signals.filter((each) => each !== undefined));
  if (request.kind === "question" && bridge.editorSupports?.forms) {
    try {
      const form = { sessionId, ...formFor(request) };
      return answersInForm(request, await bridge.editor.request("elicitation/create", form, { signal }));
    } catch (error) {
      if (!hasRpcCode(error, rpcCodes.methodNotFound)) return undefined;
    }
  }
  return askByChoices(bridge, { sessionId, request, signal });
}

const choiceField = (index: number) => `q${index}`;
const textField = (index: number) => `q${index}_text`;

/** The params of an elicitation. A question with options and free text takes two fields, of which either will do. */
function formFor({ message, questions }: QuestionRequest): Fields {
  const fields = questions.map(fieldsFor);
  const required = fields.flatMap((own, index) =>
    own.length === 1 && !questions[index]?.optional ? own.map(([name]) => name) : [],
  );
  const [only, another] = questions;
  return {
    mode: "form",
    message: message ?? (only && !another ? only.text : "The agent has questions."),
    requestedSchema: { type: "object", properties: Object.fromEntries(fields.flat()), required },
  };
}

function fieldsFor(
  { text: title, options, multiple, freeText }: Question,
  index: number,
): [string, Fields][] {
  if (options.length === 0) return [[textField(index), { type: "string", title }]];
  const choices = options.map(({ id, label, description }) => ({ const: id, title: label, description }));
  const choice: [string, Fields] = [
    choiceField(index),
    multiple
      ? { type: "array", title, items: { anyOf: choices } }
      : { type: "string", title, oneOf: choices },
  ];
  return freeText ? [choice, [textField(index), { type: "string", title: "Another answer" }]] : [choice];
}

/** Nothing, unless the form was accepted with an answer to each question that needs one. */
function answersInForm(
  { questions }: QuestionRequest,
  response: unknown,
): Record<string, string[]> | undefined {
  const { action, content } = fieldsOf(response);
  if (action !== "accept") return undefined;
  const given = questions.map((question, index) => ({
    question,
    values: valuesOf(question, fieldsOf(content)[choiceField(index)], fieldsOf(content)[textField(index)]),
  }));
  if (given.some(({ question, values }) => values.length === 0 && !question.optional)) return undefined;
  const answered = given.filter(({ values }) => values.length > 0);
  return Object.fromEntries(answered.map(({ question, values }) => [question.id, values]));
}

function valuesOf({ options, multiple, freeText }: Question, choice: unknown, text: unknown): string[] {
  const chosen = options.map(({ id }) => id).filter((id) => [choice].flat().includes(id));
  const takesText = freeText === true || options.length === 0;
  const all = takesText && typeof text === "string" && text.trim() !== "" ? [...chosen, text] : chosen;
  // Where one answer is taken, what a person typed wins over what a form may have selected for them.
  return multiple ? all : all.slice(-1);
}

interface Asking {
  sessionId: unknown;
  request: QuestionRequest;
  signal: AbortSignal;
}

const skip = { optionId: "skip", name: "Skip", kind: "reject_once" };
const done = { optionId: "done", name: "Done", kind: "allow_once" };

/** Asks by permission requests, which every editor answers: one for each question. */
async function askByChoices(bridge: Bridge, asking: Asking): Promise<Record<string, string[]> | undefined> {
  const answers: [string, string[]][] = [];
  for (const question of asking.request.questions) {
    // Buttons take no free text.
    const chosen = question.options.length > 0 ? await askOne(bridge, asking, question) : [];
    if (chosen.length > 0) answers.push([question.id, chosen]);
    else if (!question.optional) return undefined;
  }
  return Object.fromEntries(answers);
}

/** The question is a tool call of its own, since the engine's may be unannounced, or be about several. */
async function askOne(bridge: Bridge, asking: Asking, question: Question): Promise<string[]> {
  const { sessionId, request, signal } = asking;
  if (signal.aborted) return [];
  const toolCall = callFor(request, question);
  sendUpdate(bridge, sessionId, { sessionUpdate: "tool_call", ...toolCall });

  let chosen: QuestionOption[] = [];
  do {
    const offered = question.options.filter((option) => !chosen.includes(option));
    const options = buttonsFor(request, offered, chosen.length > 0);
    const params = { sessionId, toolCall, options };
    const asked = bridge.editor.request("session/request_permission", params, { signal });
    const picked = selectedOption(await asked.catch(() => undefined));
    if (picked === done.optionId) break;
    const option = offered.find((_, index) => picked === buttonId(index));
    chosen = option ? [...chosen, option] : [];
  } while (question.multiple && chosen.length > 0 && chosen.length < question.options.length);

  const status = chosen.length > 0 ? "completed" : "failed";
  const { toolCallId } = toolCall;
  sendUpdate(bridge, sessionId, { sessionUpdate: "tool_call_update", toolCallId, status });
  return chosen.map(({ id }) => id);
}

function callFor({ kind, message, plan }: QuestionRequest, { text: title, options }: Question): Fields {
  const explained = options.flatMap(({ label, description }) =>
    description ? `- ${label}: ${description}` : [],
  );
  const text = [message, plan, explained.join("\n")].filter(Boolean).join("\n\n");
  return {
    toolCallId: `rollcall-${crypto.randomUUID()}`,
    title,
    kind: kind === "plan" ? "switch_mode" : "other",
    status: "pending",
    content: text ? [{ type: "content", content: { type: "text", text } }] : [],
  };
}

const buttonId = (index: number) => `option-${index}`;

/** Only an option that approves a plan is an "allow", so that an editor which refuses by kind refuses the plan. */
function buttonsFor(
  { kind }: QuestionRequest,
  options: readonly QuestionOption[],
  hasChosen: boolean,
): Fields[] {
  const buttons = options.map(({ label, approves }, index) => ({
    optionId: buttonId(index),
    name: label,
    kind: kind === "plan" && !approves ? "reject_once" : "allow_once",
  }));
  const canRefuse = buttons.some((button) => button.kind === skip.kind);
  return [...(hasChosen ? [done] : []), ...buttons, ...(canRefuse ? [] : [skip])];
}

export function selectedOption(response: unknown): unknown {
  const { outcome, optionId } = fieldsOf(fieldsOf(response).outcome);
  return outcome === "selected" ? optionId : undefined;
}
