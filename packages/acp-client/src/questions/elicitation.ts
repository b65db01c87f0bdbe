import type { CreateElicitationResponse } from "@agentclientprotocol/sdk";
import { type Fields, lookUp, withoutUndefined } from "@rollcall/acp-transport/internal";
import * as z from "zod/mini";
import type { SessionScope } from "../session/scope.js";
import type { Question, QuestionOption } from "../types/questions.js";
import { each, maybe } from "../wire/lenient.js";
import { askQuestion } from "./ask-question.js";

const text = maybe(z.string());
const titled = each(z.object({ const: z.string(), title: text, description: text }));
const choices = { enum: each(z.string()), oneOf: titled, anyOf: titled };
const property = z.object({
  type: text,
  title: text,
  description: text,
  items: maybe(z.object(choices)),
  ...choices,
});
const form = z.object({
  message: text,
  toolCallId: text,
  requestedSchema: z.object({
    properties: maybe(z.record(z.string(), property)),
    required: each(z.string()),
  }),
});

type Property = z.infer<typeof property>;
type Value = string | number | boolean | string[];

function optionsOf(field: Property): QuestionOption[] {
  if (field.type === "boolean") {
    return [
      { id: "true", label: "Yes" },
      { id: "false", label: "No" },
    ];
  }
  const source = field.items ?? field;
  return [
    ...source.enum.map((id) => ({ id, label: id })),
    ...[...source.oneOf, ...source.anyOf].map((option) =>
      withoutUndefined({
        id: option.const,
        label: option.title ?? option.const,
        description: option.description,
      }),
    ),
  ];
}

/** Agents put the question in either of `title` and `description`, and a short heading in the other. */
function wordingOf({ title, description }: Property, message: string | undefined): string | undefined {
  if (description === undefined) return message ?? title;
  return title !== undefined && title.length > description.length ? title : description;
}

function typedValue(field: Property, [first = "", ...rest]: string[]): Value {
  if (field.type === "array") return [first, ...rest];
  if (field.type === "boolean") return first === "true";
  if (field.type !== "number" && field.type !== "integer") return first;
  const number = first.trim() === "" ? Number.NaN : Number(first);
  return (field.type === "integer" ? Number.isInteger(number) : Number.isFinite(number))
    ? number
    : Number.NaN;
}

/** Text that is no option goes to the question's companion field, where it has one. */
function fieldValues(
  id: string,
  field: Property,
  values: string[],
  otherId: string | undefined,
): [string, Value][] {
  const isOwn = (value: string) =>
    otherId === undefined || optionsOf(field).some((option) => option.id === value);
  const [chosen, typed] = [values.filter(isOwn), values.filter((value) => !isOwn(value))];
  const entries: [string, Value][] = chosen.length > 0 ? [[id, typedValue(field, chosen)]] : [];
  return otherId !== undefined && typed.length > 0 ? [...entries, [otherId, typed.join(", ")]] : entries;
}

// A form with no fields asks only whether to go on.
const consent = (message = "Go ahead?"): Question => ({
  id: "consent",
  text: message,
  options: [{ id: "yes", label: "Yes" }],
});

/** A form is a list of questions. Anything else, such as a URL to open, is declined. */
export async function answerElicitation(
  session: SessionScope,
  params: Fields,
  signal: AbortSignal,
): Promise<CreateElicitationResponse> {
  const { data } = form.safeParse(params);
  if (!data) {
    session.feed.readOther("elicitation/create", params);
    return { action: "decline" };
  }
  const { message, toolCallId, requestedSchema } = data;
  const fields = new Map(Object.entries(requestedSchema.properties ?? {}));
  const { otherFieldSuffix: suffix } = session.context.link.dialect;
  const otherField = (id: string) => (suffix && fields.has(id + suffix) ? id + suffix : undefined);
  const otherFields = new Set([...fields.keys()].map(otherField));
  const mainFields = [...fields].filter(([id]) => !otherFields.has(id));
  const questions = mainFields.map(([id, field]): Question => {
    const options = optionsOf(field);
    return withoutUndefined({
      id,
      text: wordingOf(field, mainFields.length === 1 ? message : undefined) ?? id,
      options,
      multiple: field.type === "array" || undefined,
      freeText: options.length === 0 || otherField(id) !== undefined || undefined,
      optional: !requestedSchema.required.includes(id) || undefined,
    });
  });

  const signals = [signal, ...session.withdrawals];
  const asked = questions.length > 0 ? questions : [consent(message)];
  const answers = await askQuestion(
    session,
    withoutUndefined({ kind: "question", message, toolCallId, questions: asked }),
    signal,
  );
  if (!answers) return { action: signals.some((each) => each?.aborted) ? "cancel" : "decline" };
  const content = mainFields.flatMap(([id, field]) =>
    fieldValues(id, field, lookUp(answers, id) ?? [], otherField(id)),
  );
  const notANumber = content.find(([, value]) => Number.isNaN(value));
  if (!notANumber) return { action: "accept", content: Object.fromEntries(content) };
  session.feed.emit({
    type: "notice",
    level: "warning",
    text: `A question was declined: "${notANumber[0]}" takes a number.`,
  });
  return { action: "decline" };
}
