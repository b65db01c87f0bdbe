import { multiselect, select, text } from "@clack/prompts";
import type { Answers, Question, QuestionRequest } from "@rollcall/acp-client";
import { findBrokenLimit } from "@rollcall/acp-client/ui";
import { lookUp } from "@rollcall/helpers";
import { plain, plainLine } from "../output/plain.js";
import { type Asking, ask } from "./ask.js";

/** Our own entries are numbers, so that no option's id can be taken for one. */
const other = { value: 0, label: "Something else…" };
const skip = { value: 1, label: "Skip" };
const decline = { value: 2, label: "Decline to answer" };

/** Resolves with nothing when the person declines. */
export async function askQuestions(request: QuestionRequest, asking: Asking): Promise<Answers | undefined> {
  const { message, plan, questions } = request;
  const background = [message === questions[0]?.text ? undefined : message, plan]
    .filter(Boolean)
    .join("\n\n");
  const preface = background ? plain(background).trim().split("\n") : [];
  for (;;) {
    const answers = await askAll(questions, preface, asking);
    // With one question, the person has the whole answer in view as they send it.
    if (!answers || !request.isForm || questions.length === 1) return answers;
    const decision = await review(questions, answers, asking);
    if (decision !== "change") return decision === "send" ? answers : undefined;
  }
}

async function askAll(
  questions: readonly Question[],
  preface: string[],
  asking: Asking,
): Promise<Answers | undefined> {
  const answers: [string, string | string[]][] = [];
  for (const [index, question] of questions.entries()) {
    const answer = await askOne(question, index === 0 ? preface : [], asking);
    if (answer === undefined || (answer.length === 0 && !question.optional && !question.default))
      return undefined;
    if (answer.length > 0) answers.push([question.id, answer]);
  }
  return Object.fromEntries(answers);
}

function review(
  questions: readonly Question[],
  answers: Answers,
  asking: Asking,
): Promise<string | undefined> {
  const lines = questions.map(({ id, text, options, default: byDefault = ["(no answer)"] }) => {
    const given = [lookUp(answers, id) ?? byDefault].flat();
    const labels = given.map((value) => options.find((option) => option.id === value)?.label ?? value);
    return plainLine(`${text} ${labels.join(", ")}`);
  });
  const options = [
    { value: "send", label: "Send" },
    { value: "change", label: "Change them" },
    { value: "decline", label: decline.label },
  ];
  return ask(asking, lines, (common) => select({ ...common, message: "Send these answers?", options }));
}

/** An empty answer skips the question. */
async function askOne(
  question: Question,
  preface: string[],
  asking: Asking,
): Promise<string | string[] | undefined> {
  const message = plainLine(question.text);
  const initialValues = [...(question.default ?? [])];
  const [initialValue] = initialValues;
  const validate = (typed = "") => {
    const broken = typed && !question.multiple ? findBrokenLimit(question, [typed]) : undefined;
    return broken && plainLine(`That does not fit: ${broken}.`);
  };
  const placeholder = question.options.length === 0 && initialValue ? plainLine(initialValue) : undefined;
  const type = (above: string[]) =>
    ask(asking, above, (common) => text({ ...common, message, placeholder, validate, defaultValue: "" }));
  if (question.options.length === 0) return type(preface);

  const options = [
    ...question.options.map(({ id, label, description }) => ({
      value: id,
      label: plainLine(label),
      hint: description && plainLine(description),
    })),
    ...(question.freeText ? [other] : []),
  ];

  if (question.multiple) {
    const chosen = await ask(asking, preface, (common) =>
      multiselect<string | number>({ ...common, message, options, initialValues, required: false }),
    );
    const ids = chosen?.filter((value) => typeof value === "string");
    if (!ids || !chosen?.includes(other.value)) return ids;
    const typed = await type([]);
    return typed === undefined ? undefined : [...ids, typed].filter(Boolean);
  }

  const chosen = await ask(asking, preface, (common) =>
    select<string | number>({
      ...common,
      message,
      initialValue,
      options: [...options, question.optional ? skip : decline],
    }),
  );
  if (chosen === other.value) return type([]);
  return typeof chosen === "number" ? "" : chosen;
}
