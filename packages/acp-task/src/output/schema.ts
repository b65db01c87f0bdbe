import { RollcallError } from "@rollcall/acp-client";
import { isFields } from "@rollcall/helpers";
import type { StandardJSONSchemaV1, StandardSchemaV1 } from "@standard-schema/spec";
import type { JsonSchema, Schema } from "../types.js";

/** The value as the schema gives it back, or what is wrong with it. */
export type Validation<Value> = { value: Value } | { problem: string };

export interface Validator<Value> {
  /** What the model is shown. Absent when the schema's library cannot write one. */
  jsonSchema?: JsonSchema;
  validate(this: void, value: unknown): Promise<Validation<Value>>;
}

const mostIssues = 10;

/** `name` says which schema this is, for the error if it is none. */
export async function createValidator<Value>(schema: Schema<Value>, name: string): Promise<Validator<Value>> {
  // An ArkType schema is a function.
  if ("~standard" in Object(schema)) {
    const standard = (schema as StandardSchemaV1<unknown, Value>)["~standard"];
    return {
      jsonSchema: convertToJsonSchema(standard),
      validate: validatorOf(standard.validate.bind(standard)),
    };
  }
  if (!isFields(schema))
    throw new RollcallError("invalid-option", `${name} is not a schema: it must be an object.`);
  const { compileJsonSchema } = await import("./json-schema.js");
  return { jsonSchema: withoutDraft(schema), validate: validatorOf(compileJsonSchema<Value>(schema, name)) };
}

function validatorOf<Value>(
  validate: StandardSchemaV1.Props<unknown, Value>["validate"],
): Validator<Value>["validate"] {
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
