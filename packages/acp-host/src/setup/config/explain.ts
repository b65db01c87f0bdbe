import { closestMatch } from "leven";
import * as z from "zod/mini";

export type KeyPath = readonly PropertyKey[];

/** Something wrong at one key, and what to do about it. */
export interface Fault {
  path: KeyPath;
  problem: string;
  hint: string;
}

type Issue = z.core.$ZodIssue;

const fillIn = "Give it a value, or remove it.";

const kinds: Readonly<Record<string, { name: string; hint: string }>> = {
  string: { name: "text", hint: "Put it in double quotes." },
  array: { name: "a list", hint: 'Write each item on its own: ["one", "two"].' },
  object: { name: "an object", hint: 'Write it as { "key": value }.' },
  record: { name: "an object", hint: 'Write it as { "name": value }.' },
  boolean: { name: "true or false", hint: "Write true or false, without quotes." },
  number: { name: "a number", hint: "Write a number, without quotes." },
};

/** Puts zod's issues in words for whoever wrote the file. They must come from a parse with `reportInput`. */
export function explain(issues: readonly Issue[], schema: z.core.$ZodType, base: KeyPath = []): Fault[] {
  return issues.flatMap((issue): Fault[] => {
    const path = [...base, ...issue.path];
    switch (issue.code) {
      case "unrecognized_keys":
        return issue.keys.map((key) => ({
          path: [...path, key],
          problem: "is not a known key",
          hint: suggest(key, keysAt(schema, path)),
        }));
      case "invalid_type": {
        if (issue.input === null) return [{ path, problem: "cannot be null", hint: fillIn }];
        const kind = kinds[issue.expected] ?? { name: issue.expected, hint: "Correct it." };
        if (issue.input === undefined) return [{ path, problem: "is missing", hint: `Give ${kind.name}.` }];
        return [{ path, problem: `must be ${kind.name}, and is ${kindOf(issue.input)}`, hint: kind.hint }];
      }
      case "invalid_value": {
        const allowed = issue.values.map(String);
        const hint = issue.values.some((value) => typeof value !== "string")
          ? `Write ${allowed.join(" or ")}, without quotes.`
          : suggest(String(issue.input), allowed);
        return [{ path, problem: `cannot be ${JSON.stringify(issue.input)}`, hint }];
      }
      case "invalid_union":
        return explain(likeliestBranch(issue), schema, path);
      default:
        if (issue.input !== "" && issue.message.startsWith("must "))
          return [{ path, problem: issue.message, hint: "" }];
        return [{ path, problem: "is empty", hint: fillIn }];
    }
  });
}

/** Each union is a word or a list first, and an object last, so the value's type tells which was meant. */
function likeliestBranch({ errors, input }: z.core.$ZodIssueInvalidUnion): readonly Issue[] {
  return (kindOf(input) === "an object" ? errors.at(-1) : errors[0]) ?? [];
}

/** Never the value itself, which may be a credential. */
function kindOf(value: unknown): string {
  if (value === null) return "null";
  return kinds[Array.isArray(value) ? "array" : typeof value]?.name ?? "missing";
}

function keysAt(schema: z.core.$ZodType | undefined, path: KeyPath): string[] {
  if (schema instanceof z.ZodMiniOptional) return keysAt(schema.def.innerType, path);
  if (schema instanceof z.ZodMiniUnion) return schema.def.options.flatMap((option) => keysAt(option, path));
  if (schema instanceof z.ZodMiniRecord) return keysAt(schema.def.valueType, path.slice(1));
  if (!(schema instanceof z.ZodMiniObject)) return [];
  if (path.length > 0) return keysAt(schema.shape[String(path[0])], path.slice(1));
  return Object.keys(schema.shape).filter((key) => !isForEditors(schema.shape[key]));
}

function isForEditors(schema: z.core.$ZodType | undefined): boolean {
  return schema instanceof z.ZodMiniOptional && schema.def.innerType instanceof z.ZodMiniUnknown;
}

/** A hint for a name that is not among the known ones: the nearest, else all of them. */
export function suggest(name: string, known: readonly string[]): string {
  const folded = known.map((candidate) => candidate.toLowerCase());
  const nearest = closestMatch(name.toLowerCase(), folded, { maxDistance: name.length > 3 ? 2 : 1 });
  return nearest === undefined
    ? `Use one of: ${known.join(", ")}.`
    : `Did you mean "${known[folded.indexOf(nearest)]}"?`;
}
