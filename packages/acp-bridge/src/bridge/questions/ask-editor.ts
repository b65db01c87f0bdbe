import type { Question, QuestionRequest } from "@rollcall/acp-client";
import { type Fields, fieldsOf, rpcCodes } from "@rollcall/helpers";
import { hasRpcCode } from "../../server/rpc-error.js";
import type { Bridge } from "../bridge.js";
import { askByChoices } from "./choices.js";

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
