import { runInNewContext } from "node:vm";
import { RollcallError } from "@rollcall/acp-client";
import { isFields, textAt } from "@rollcall/helpers";
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonSchema, Schema } from "../types.js";

/** The value as the schema gives it back, or what is wrong with it. */
export type Validation<Value> = { value: Value } | { problem: string };

export interface Validator<Value> {
  /** What the model is shown. Absent when the schema's library cannot write one. */
  jsonSchema?: JsonSchema;
  validate(this: void, value: unknown): Promise<Validation<Value>>;
}

type Validate<Value> = StandardSchemaV1.Props<unknown, Value>["validate"];

const mostIssues = 10;
const longestSeconds = 2;

/** `name` says which schema this is, for the error if it is none. */
export async function createValidator<Value>(schema: Schema<Value>, name: string): Promise<Validator<Value>> {
  // An ArkType schema is a function.
  if ("~standard" in Object(schema)) {
    const standard = (schema as StandardSchemaV1<unknown, Value>)["~standard"];
    const jsonSchema = convertToJsonSchema(standard);
    const validate = standard.validate.bind(standard);
    // Without a pattern, only the caller's own code can be slow, and that may be meant.
    const hasPattern = JSON.stringify(jsonSchema ?? {}).includes('"pattern":');
    return { jsonSchema, validate: validatorOf(hasPattern ? withTimeLimit(validate) : validate) };
  }
  if (!isFields(schema))
    throw new RollcallError("invalid-option", `${name} is not a schema: it must be an object.`);
  const { compileJsonSchema } = await import("./json-schema.js");
  const validate = withTimeLimit(compileJsonSchema<Value>(schema, name));
  return { jsonSchema: withoutDraft(schema), validate: validatorOf(validate) };
}

/** A pattern such as `^(\w+\s?)*$` can take years to refuse a text, and no timer or signal is handled meanwhile. */
function withTimeLimit<Value>(validate: Validate<Value>): Validate<Value> {
  return (value) => {
    try {
      return runInNewContext("run()", { run: () => validate(value) }, { timeout: longestSeconds * 1000 });
    } catch (error) {
      if (textAt(error, "code") !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      const message = `checking it took over ${longestSeconds} s, most likely since a text does not match its pattern`;
      return { issues: [{ message }] };
    }
  };
}

function validatorOf<Value>(validate: Validate<Value>): Validator<Value>["validate"] {
  return async (value) => {
    const result = await validate(value);
    return result.issues ? { problem: describeIssues(result.issues) } : { value: result.value };
  };
}

function describeIssues(issues: readonly StandardSchemaV1.Issue[]): string {
  const lines = issues.slice(0, mostIssues).map(({ path = [], message }) => {
    const keys = path.map((part) => String(typeof part === "object" ? part.key : part));
    return keys.length > 0 ? `${keys.join(".")}: ${message}` : message;
  });
  if (issues.length > mostIssues) lines.push(`and ${issues.length - mostIssues} more`);
  return lines.join("; ");
}

function convertToJsonSchema(standard: object): JsonSchema | undefined {
  const { jsonSchema } = standard as Partial<StandardJSONSchemaV1.Props>;
  try {
    return jsonSchema && withoutDraft(jsonSchema.input({ target: "draft-2020-12" }));
  } catch {
    // Some types, such as a date, have no JSON Schema. The schema still validates.
    return undefined;
  }
}

/** An engine's own validator refuses a draft that it does not know by name. */
function withoutDraft({ $schema: _draft, ...schema }: JsonSchema): JsonSchema {
  return schema;
}
