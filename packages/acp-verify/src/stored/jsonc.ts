import { type JsoncSource, parseJsonc } from "@rollcall/engine-profiles/internal";
import { formatPath } from "@rollcall/helpers";
import { en } from "zod/locales";
import type * as z from "zod/mini";

/** The file's value, if it fits the schema. A fault is thrown with its line. */
export function parseWithSchema<Value>(source: JsoncSource, schema: z.ZodMiniType<Value>): Value {
  const { value, errorAt } = parseJsonc(source);
  if (value === undefined) throw errorAt([], "the file is empty");
  const parsed = schema.safeParse(value, { error: en().localeError });
  if (parsed.success) return parsed.data;
  const { path = [], message } = parsed.error.issues[0] ?? {};
  throw errorAt(path, `${formatPath(path) || "the file"}: ${message}`);
}
