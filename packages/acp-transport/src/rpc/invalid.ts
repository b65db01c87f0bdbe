import { fieldsOf, parseJson, RpcError, rpcCodes } from "@rollcall/helpers";
import { encodeError } from "./messages.js";

/** A server's answer to a line that is no frame. */
export function answerInvalidLine(line: string): string | undefined {
  const value = parseJson(line);
  if (value === undefined) return encodeError(null, new RpcError(rpcCodes.parseError, "Parse error"));
  if (!Array.isArray(value) || value.length === 0) return answerInvalidRequest(value);
  const answers = value.flatMap((entry) => answerInvalidRequest(entry) ?? []);
  return answers.length === 0 ? undefined : `[${answers.join(",")}]`;
}

/** What looks like a response is never answered, or two servers would answer each other for ever. */
export function answerInvalidRequest(value: unknown, message = "Invalid request"): string | undefined {
  const fields = fieldsOf(value);
  if (fields.method === undefined && ("result" in fields || "error" in fields)) return undefined;
  const id = typeof fields.id === "string" || typeof fields.id === "number" ? fields.id : null;
  return encodeError(id, new RpcError(rpcCodes.invalidRequest, message));
}
