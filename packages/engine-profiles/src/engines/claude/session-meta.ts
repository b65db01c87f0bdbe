import { deniedReads, type SessionOptions } from "@rollcall/acp-client";
import { isFields } from "@rollcall/helpers";

/** An `ask` rule beats the `allow` rules in the user's and the workspace's settings, which would skip our policy. */
const askedTools = [
  "Bash",
  "PowerShell",
  "Monitor",
  "Edit",
  "Write",
  "NotebookEdit",
  "EnterWorktree",
  "ExitWorktree",
  "CronCreate",
  "WebFetch",
  "WebSearch",
  "mcp__*",
];

/** Keywords of draft 7 whose value is no schema. */
const plainKeywords = new Set(
  `type enum const required title description default examples $comment readOnly writeOnly deprecated multipleOf
  minimum maximum exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems uniqueItems
  minProperties maxProperties`.split(/\s+/),
);

/**
 * Claude compiles a schema as strict draft 7, and opens no session if that fails. So only keywords that are sure to
 * work go its own way. Any other schema is given in the prompt alone.
 */
function compiles(schema: unknown): boolean {
  if (!isFields(schema)) return typeof schema === "boolean";
  return Object.entries(schema).every(([keyword, value]) => {
    if (/^(items|additionalProperties|propertyNames|not|contains)$/.test(keyword)) return compiles(value);
    if (/^(anyOf|oneOf|allOf|properties|definitions|\$defs)$/.test(keyword))
      return Object.values(Object(value)).every(compiles);
    if (keyword === "$ref") return String(value).startsWith("#");
    return keyword === "pattern" ? isUnicodePattern(String(value)) : plainKeywords.has(keyword);
  });
}

function isUnicodePattern(pattern: string): boolean {
  try {
    return Boolean(new RegExp(pattern, "u"));
  } catch {
    return false;
  }
}

/** Options for the SDK under the adapter. They last for the session, and reach no settings file. */
export function claudeSessionMeta({ outputSchema, approve }: SessionOptions = {}): Record<string, unknown> {
  const options = {
    settings: {
      permissions: { ask: deniedReads(approve) ? [...askedTools, "Read"] : askedTools },
      sandbox: { autoAllowBashIfSandboxed: false },
      useAutoModeDuringPlan: false,
    },
    // Unless these two are named it searches with shell commands, which `reads` refuses.
    allowedTools: ["Glob(./**)", "Grep(./**)"],
    // Each suggestion costs a model request after the turn.
    promptSuggestions: false,
    // The answer is the input of a tool, which must be an object.
    ...(outputSchema?.type === "object" &&
      compiles(outputSchema) && { outputFormat: { type: "json_schema", schema: outputSchema } }),
  };
  return { claudeCode: { options } };
}
