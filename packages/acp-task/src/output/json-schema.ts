import { RollcallError } from "@rollcall/acp-client";
import { messageOf, textOf } from "@rollcall/helpers";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import { Ajv, type ErrorObject } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import ajvFormats from "ajv-formats";
import type { JsonSchema } from "../types.js";

const olderDrafts = [
  { mark: "/draft-0", Draft: Ajv },
  { mark: "/2019-09/", Draft: Ajv2019 },
];
const annotations = new Set(["$schema", "$id", "$comment", "title", "description"]);

export function compileJsonSchema<Value>(
  { $schema, ...schema }: JsonSchema,
  name: string,
): (value: unknown) => StandardSchemaV1.Result<Value> {
  const draft = textOf($schema) ?? "";
  const Draft = olderDrafts.find(({ mark }) => draft.includes(mark))?.Draft ?? Ajv2020;
  // Real schemas carry keywords for editors and other tools, which strict mode would refuse.
  const ajv = new Draft({ strict: false, allErrors: true, logger: false });
  ajvFormats.default(ajv);
  try {
    // Without this, an example of the answer would pass for a schema that everything fits.
    const keys = Object.keys(schema).filter((key) => !annotations.has(key));
    if (keys.length > 0 && !keys.some((key) => ajv.getKeyword(key))) {
      throw new Error('it has no keyword such as "type" or "properties"');
    }
    const validate = ajv.compile<Value>({ ...schema, $async: false });
    return (value) => (validate(value) ? { value } : { issues: (validate.errors ?? []).map(toIssue) });
  } catch (cause) {
    const issue = ajv.errors?.[0] && toIssue(ajv.errors[0]);
    const reason = issue ? `${issue.path.join(".")} ${issue.message}` : messageOf(cause);
    const hint = /draft-0[1-4]/.test(draft)
      ? "It names an old draft. Draft 6 and later are supported."
      : undefined;
    throw new RollcallError("invalid-option", `${name} is not a JSON Schema: ${reason}.`, { cause, hint });
  }
}

function toIssue({ instancePath, message, params }: ErrorObject): { path: string[]; message: string } {
  const detail: unknown = params.allowedValues ?? params.allowedValue ?? params.additionalProperty;
  return {
    path: instancePath.split("/").slice(1),
    message: detail === undefined ? `${message}` : `${message} (${JSON.stringify(detail)})`,
  };
}
