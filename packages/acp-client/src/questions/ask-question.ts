import { lookUp, messageOf, withoutUndefined } from "@rollcall/helpers";
import { withdrawable, withdrawn } from "../session/withdrawable.js";
import type { AgentEvent } from "../types/events.js";
import type { Answers, Question, QuestionHandler, QuestionRequest } from "../types/questions.js";

export type CheckedAnswers = Record<string, string[]>;

/** What is needed to put a question to the caller. A session has it all. */
export interface Asker {
  readonly options: { onQuestion?: QuestionHandler };
  readonly withdrawals: readonly (AbortSignal | undefined)[];
  readonly feed: { emit(event: AgentEvent): void };
}

/** Throws for an answer that the question does not take. A label stands for its option. */
export function checkAnswers({ questions }: QuestionRequest, answers: Answers): CheckedAnswers {
  const entries = questions.flatMap((question) => {
    const { id, options, multiple, freeText, optional } = question;
    const answered = [lookUp(answers, id) ?? []].flat();
    const given = answered.length > 0 ? answered : (question.default ?? []);
    if (given.length === 0 && optional) return [];
    if (given.length === 0) throw new Error(`the question "${id}" has no answer`);
    if (given.length > 1 && !multiple) throw new Error(`the question "${id}" takes one answer`);
    const values = given.map((value) => {
      const option =
        options.find((each) => each.id === value) ?? options.find((each) => each.label === value);
      if (!option && !freeText) throw new Error(`"${value}" is no option of the question "${id}"`);
      return option?.id ?? String(value);
    });
    const broken = findBrokenLimit(question, values);
    if (broken) throw new Error(`the answer to "${id}" does not fit: ${broken}`);
    return [[id, values] as const];
  });
  return Object.fromEntries(entries);
}

/** Resolves with nothing when the question is declined, as it is without a handler. */
export async function askQuestion(
  session: Asker,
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

const patternLimitMs = 250;

/** The pattern is the agent's, and could take for ever. One that cannot be run holds nothing back. */
function matches(pattern: string, text: string): boolean {
  try {
    const { runInNewContext } = process.getBuiltinModule("node:vm");
    return runInNewContext(
      'new RegExp(pattern, "u").test(text)',
      { pattern, text },
      { timeout: patternLimitMs },
    );
  } catch {
    return true;
  }
}

function outOfRange(what: string, value: number, least = -Infinity, most = Infinity): string | undefined {
  if (value < least) return `${what} must be at least ${least}`;
  return value > most ? `${what} must be at most ${most}` : undefined;
}

/** Says how these answers break the question's limits, if they do. */
export function findBrokenLimit(
  { limits, multiple }: Question,
  answers: readonly string[],
): string | undefined {
  const [answer] = answers;
  if (!limits || answer === undefined) return undefined;
  if (multiple) return outOfRange("the number of choices", answers.length, limits.minItems, limits.maxItems);
  if (limits.type) {
    const number = answer.trim() === "" ? Number.NaN : Number(answer);
    if (!Number.isFinite(number)) return "it takes a number";
    if (limits.type === "integer" && !Number.isInteger(number)) return "it takes a whole number";
    return outOfRange("the number", number, limits.minimum, limits.maximum);
  }
  if (limits.pattern !== undefined && !matches(limits.pattern, answer))
    return `it must match ${limits.pattern}`;
  return outOfRange("its length", Array.from(answer).length, limits.minLength, limits.maxLength);
}
