import { lookUp, messageOf, withoutUndefined } from "@rollcall/acp-transport/internal";
import type { SessionScope } from "../session/scope.js";
import { withdrawable, withdrawn } from "../session/withdrawable.js";
import type { Answers, QuestionRequest } from "../types/questions.js";

export type CheckedAnswers = Record<string, string[]>;

/** Throws for an answer that the question does not take. A label stands for its option. */
function checkAnswers({ questions }: QuestionRequest, answers: Answers): CheckedAnswers {
  const entries = questions.flatMap(({ id, options, multiple, freeText, optional }) => {
    const given = [lookUp(answers, id) ?? []].flat();
    if (given.length === 0 && optional) return [];
    if (given.length === 0) throw new Error(`the question "${id}" has no answer`);
    if (given.length > 1 && !multiple) throw new Error(`the question "${id}" takes one answer`);
    const values = given.map((value) => {
      const option =
        options.find((each) => each.id === value) ?? options.find((each) => each.label === value);
      if (!option && !freeText) throw new Error(`"${value}" is no option of the question "${id}"`);
      return option?.id ?? String(value);
    });
    return [[id, values] as const];
  });
  return Object.fromEntries(entries);
}

/** Resolves with nothing when the question is declined, as it is without a handler. */
export async function askQuestion(
  session: SessionScope,
  request: QuestionRequest,
  signal: AbortSignal | undefined,
): Promise<CheckedAnswers | undefined> {
  const { onQuestion } = session.options;
  let answers: CheckedAnswers | undefined;
  try {
    const given = await withdrawable([signal, ...session.withdrawals], (signal) =>
      onQuestion?.(request, { signal }),
    );
    if (given === withdrawn) return undefined;
    answers = given ? checkAnswers(request, given) : undefined;
  } catch (error) {
    session.feed.emit({
      type: "notice",
      level: "warning",
      text: `A question was declined: ${messageOf(error)}.`,
    });
  }
  session.feed.emit(withoutUndefined({ type: "question", request, answers }));
  return answers;
}
