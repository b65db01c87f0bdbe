import { multiselect, select, text } from "@clack/prompts";
import type { Answers, Question, QuestionRequest } from "@rollcall/acp-client";
import { plain, plainLine } from "../output/plain.js";
import { ask } from "./ask.js";
import type { Asking } from "./at-terminal.js";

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
  let preface = background ? plain(background).trim().split("\n") : [];
  const answers: [string, string | string[]][] = [];
  for (const question of questions) {
    const answer = await askOne(question, preface, asking);
    if (answer === undefined || (answer.length === 0 && !question.optional)) return undefined;
    if (answer.length > 0) answers.push([question.id, answer]);
    preface = [];
  }
  return Object.fromEntries(answers);
}

/** An empty answer skips the question. */
async function askOne(
  question: Question,
  preface: string[],
  asking: Asking,
): Promise<string | string[] | undefined> {
  const message = plainLine(question.text);
  const type = (above: string[]) =>
    ask(asking, above, (common) => text({ ...common, message, defaultValue: "" }));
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
      multiselect<string | number>({ ...common, message, options, required: false }),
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
      options: [...options, question.optional ? skip : decline],
    }),
  );
  if (chosen === other.value) return type([]);
  return typeof chosen === "number" ? "" : chosen;
}
