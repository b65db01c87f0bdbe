import { isFields } from "@rollcall/acp-transport/internal";

// Not zod, because every host imports the profiles, and importing zod costs more than starting Node.

/** Says what is wrong with the value at this path, if anything is. */
export type Shape = (value: unknown, path: string) => string | undefined;

export function shape(expected: string, fits: (value: unknown) => boolean): Shape {
  return (value, path) => (fits(value) ? undefined : `${path} must be ${expected}`);
}

export function typed(type: "string" | "number" | "boolean" | "function"): Shape {
  return shape(`a ${type}`, (value) => typeof value === type);
}

export function oneOf(...names: readonly string[]): Shape {
  return shape(`one of: ${names.join(", ")}`, (value) => names.some((name) => name === value));
}

export function listOf(item: Shape): Shape {
  return (value, path) =>
    Array.isArray(value)
      ? value.map((entry, index) => item(entry, `${path}[${index}]`)).find(Boolean)
      : `${path} must be a list`;
}

export function recordOf(item: Shape): Shape {
  return (value, path) => firstFault(value, path, () => item);
}

/** An object with no other keys than these, so that a misspelt one is not passed over. */
export function objectOf(fields: Readonly<Record<string, Shape>>, required: readonly string[] = []): Shape {
  const stray: Shape = (_, path) => `${path} is not known. The keys are: ${Object.keys(fields).join(", ")}`;
  return (value, path) => {
    const missing = isFields(value) && required.find((key) => value[key] === undefined);
    if (missing) return `${path}.${missing} is missing`;
    return firstFault(value, path, (key) => (Object.hasOwn(fields, key) && fields[key]) || stray);
  };
}

function firstFault(value: unknown, path: string, shapeOf: (key: string) => Shape): string | undefined {
  if (!isFields(value)) return `${path} must be an object`;
  return Object.entries(value)
    .map(([key, entry]) => (entry === undefined ? undefined : shapeOf(key)(entry, `${path}.${key}`)))
    .find(Boolean);
}
