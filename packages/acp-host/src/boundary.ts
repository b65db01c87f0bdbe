import { RollcallError } from "@rollcall/acp-client";
import { asUpgradeError, formatPath } from "@rollcall/helpers";

/** What we use of a zod schema, so that a plugin can bring its own zod, full or mini. */
export interface Schema<Value> {
  safeParse(
    value: unknown,
  ):
    | { success: true; data: Value }
    | { success: false; error: { issues: readonly { path: readonly PropertyKey[]; message: string }[] } };
}

/** The value as the schema reads it, or an error that says where `what` departs from it. */
export function checked<Value>(
  schema: Schema<Value>,
  value: unknown,
  what: string,
  code = "protocol",
): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const faults = result.error.issues.map((issue) =>
    issue.path.length > 0 ? `${formatPath(issue.path)}: ${describe(issue)}` : describe(issue),
  );
  throw new RollcallError(code, `${what} has the wrong shape (${faults.join("; ")})`);
}

/** zod/mini ships without messages, and a locale would be set for everyone in the process. */
function describe(issue: { message: string; expected?: string; keys?: readonly string[] }): string {
  if (issue.keys) return `unknown key ${issue.keys.join(", ")}`;
  return issue.expected ? `expected ${issue.expected}` : issue.message;
}

/** Also knows an error from another copy of our packages, such as a plugin's. Any other gets the code and the lead. */
export function asRollcallError(error: unknown, code: string, lead = ""): RollcallError {
  if (error instanceof RollcallError) return error;
  if (!(error instanceof Error)) return new RollcallError(code, lead + String(error));
  const foreign = error as Partial<RollcallError>;
  return foreign.toJSON && typeof foreign.code === "string"
    ? new RollcallError(foreign.code, error.message, foreign)
    : (asUpgradeError(error) ?? new RollcallError(code, lead + error.message, { cause: error }));
}
