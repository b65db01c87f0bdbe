import type { CreateElicitationResponse } from "@agentclientprotocol/sdk";
import { type Fields, lookUp, withoutUndefined } from "@rollcall/helpers";
import * as z from "zod/mini";
import type { Dialect } from "../types/dialect.js";
import type { Question, QuestionOption } from "../types/questions.js";
import { each, maybe } from "../wire/lenient.js";
import { type Asker, askQuestion } from "./ask-question.js";

const text = maybe(z.string());
const titled = each(z.object({ const: z.string(), title: text, description: text }));
const choices = { enum: each(z.string()), oneOf: titled, anyOf: titled };
const bound = maybe(z.number());
const limits = z.object({
  minimum: bound,
  maximum: bound,
  minLength: bound,
  maxLength: bound,
  pattern: text,
  minItems: bound,
  maxItems: bound,
});
const property = z.object({
  ...limits.shape,
  default: maybe(z.union([z.string(), z.number(), z.boolean(), z.array(z.string())])),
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
  return field.type === "number" || field.type === "integer" ? Number(first) : first;
}

function limitsOf(field: Property): Question["limits"] {
  const type = field.type === "number" || field.type === "integer" ? field.type : undefined;
  const found = withoutUndefined({ type, ...limits.parse(field) } as const);
  return Object.keys(found).length > 0 ? found : undefined;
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
  session: Asker,
  { otherFieldSuffix: suffix }: Dialect,
  params: Fields,
  signal: AbortSignal,
): Promise<CreateElicitationResponse> {
  const { data } = form.safeParse(params);
  if (!data) {
    session.feed.emit({ type: "other", name: "elicitation/create", raw: params });
    return { action: "decline" };
  }
  const { message, toolCallId, requestedSchema } = data;
  const fields = new Map(Object.entries(requestedSchema.properties ?? {}));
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
      default:
        field.default === undefined || field.default === "" ? undefined : [field.default].flat().map(String),
      limits: limitsOf(field),
    });
  });

  const signals = [signal, ...session.withdrawals];
  const asked = questions.length > 0 ? questions : [consent(message)];
  const answers = await askQuestion(
    session,
    withoutUndefined({ kind: "question", message, toolCallId, questions: asked, isForm: true }),
    signal,
  );
  if (!answers) return { action: signals.some((each) => each?.aborted) ? "cancel" : "decline" };
  const content = mainFields.flatMap(([id, field]) =>
    fieldValues(id, field, lookUp(answers, id) ?? [], otherField(id)),
  );
  return { action: "accept", content: Object.fromEntries(content) };
}
