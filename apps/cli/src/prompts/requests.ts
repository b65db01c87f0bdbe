// Puts an agent's permission requests and questions to the person at the terminal.

import { multiselect, select, text } from "@clack/prompts";
import type {
  Answers,
  PermissionDecision,
  PermissionRequest,
  Question,
  QuestionRequest,
} from "@rollcall/acp-client";
import { findBrokenLimit } from "@rollcall/acp-client/ui";
import { lookUp } from "@rollcall/helpers";
import { stderr } from "../output/channel.js";
import { literal, plain, plainLine } from "../output/plain.js";
import { describeCall, describeChanges, type Page } from "../render/tool.js";
import { type Asking, ask, chooseOrPress } from "./ask.js";
import { rowsLeft, showInPager } from "./programs.js";

const firstLines = 40;
/** The question, its choices and the lines around them. */
const promptRows = 10;

const questions: Readonly<Record<string, string>> = {
  execute: "Run this command?",
  edit: "Make this edit?",
  delete: "Delete this?",
  move: "Move this?",
  read: "Read this?",
  fetch: "Fetch this?",
};

export async function askPermission(request: PermissionRequest, asking: Asking): Promise<PermissionDecision> {
  const page: Page = { style: stderr.style, columns: stderr.columns, cwd: asking.cwd };
  const { call, canAlways, alwaysRules = [], reason } = request;
  const rules = literal(alwaysRules.join(", ")).replaceAll("\n", "\\n");
  const always = { value: "always" as const, label: `Always allow ${rules}`.trim() };
  // The plainest reason needs no line.
  const why =
    reason && reason !== "no rule allows it"
      ? [page.style.dim(`Asked because ${plainLine(reason.replace("no rule allows it, because ", ""))}`)]
      : [];

  const about = describeCall(call, page);

  /** The most lines of each file that leave the file's name on the screen. */
  function fittingLimit(limit: number): number {
    const { lines } = describeChanges(call, page, limit);
    const over = promptRows - rowsLeft([...about, ...lines, ...why], page.columns - 3);
    if (over <= 0 || limit === 0) return limit;
    return fittingLimit(Math.max(limit - Math.ceil(over / call.diffs.length), Math.floor(limit / 2)));
  }

  async function askWith(limit: number): Promise<PermissionDecision> {
    const changes = describeChanges(call, page, limit);
    const choice = await ask(asking, [...about, ...changes.lines, ...why], (options) =>
      chooseOrPress<PermissionDecision | "more">(
        (!call.mcp && lookUp(questions, call.kind)) || "Allow this?",
        [
          { value: "allow", label: "Allow once", key: "y" },
          ...(canAlways ? [always] : []),
          ...(changes.cut ? [{ value: "more" as const, label: "Show the whole change" }] : []),
          { value: "deny", label: "Deny", key: "n" },
        ],
        options,
      ),
    );
    if (choice !== "more") return choice ?? "deny";
    const whole = [...about, ...describeChanges(call, page, Number.POSITIVE_INFINITY).lines];
    return askWith((await showInPager(whole)) ? limit : Number.POSITIVE_INFINITY);
  }

  return askWith(fittingLimit(firstLines));
}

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
