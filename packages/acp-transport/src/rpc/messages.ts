import { fieldsOf, messageOf, parseJson, RollcallError, RpcError, rpcCodes, textOf } from "@rollcall/helpers";

export const CANCEL_REQUEST = "$/cancel_request";

/** A request, or without an id a notification. */
export function encodeCall(id: number | undefined, method: string, params: unknown): string {
  try {
    return JSON.stringify({ jsonrpc: "2.0", id, method, params });
  } catch (cause) {
    const message = `The params of ${method} cannot be sent as JSON: ${messageOf(cause)}`;
    throw new RollcallError("invalid-option", message, { cause });
  }
}

export function encodeResult(id: unknown, result: unknown): string {
  try {
    // Stringified apart, so that a result with no JSON form is null rather than absent.
    return `{"jsonrpc":"2.0","id":${JSON.stringify(id)},"result":${JSON.stringify(result) ?? "null"}}`;
  } catch (cause) {
    return encodeError(id, `The result cannot be sent as JSON: ${messageOf(cause)}`);
  }
}

export function encodeError(id: unknown, thrown: unknown): string {
  const { code, data } =
    thrown instanceof RpcError ? thrown.rpc : { code: rpcCodes.internalError, data: undefined };
  const message = messageOf(thrown);
  try {
    return JSON.stringify({ jsonrpc: "2.0", id, error: { code, message, data } });
  } catch {
    return JSON.stringify({ jsonrpc: "2.0", id, error: { code, message } });
  }
}

/** An error of the wrong shape still fails its request, and is kept whole as the data. */
export function decodeError(error: unknown, method: string): RpcError {
  const { code, message, data }: Record<string, unknown> = Object(error);
  const number = typeof code === "number" ? code : rpcCodes.internalError;
  if (typeof message === "string") return new RpcError(number, message, { method, data });
  return new RpcError(number, textOf(error) ?? `${method} failed`, { method, data: error });
}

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
