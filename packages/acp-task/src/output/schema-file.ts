import { RollcallError } from "@rollcall/acp-client";
import { parseJsonc } from "@rollcall/engine-profiles/internal";
import { readUserFile } from "@rollcall/helpers";
import type { JsonSchema } from "../types.js";

/** Reads a JSON Schema for a task's `output` from a file, which may have comments. */
export async function readOutputSchema(file: string): Promise<JsonSchema> {
  const code = "invalid-option";
  const text = await readUserFile(file, code);
  if (text === undefined) throw new RollcallError(code, `Cannot read ${file}: there is no such file`);
  const { value, errorAt } = parseJsonc({
    name: file,
    text,
    code,
    hint: "The file must hold a JSON Schema.",
  });
  if (value === undefined) throw errorAt([], "the file is empty");
  return value as JsonSchema;
}
