import type { RpcError } from "@rollcall/acp-transport";
import { fieldsOf, numberOf, rpcCodes, textOf } from "@rollcall/helpers";

const longestCause = 2000;

/** Agents put the real cause under `data`, each in its own place, behind a message such as "Internal error". */
function causeIn(data: unknown, depth = 0): string | undefined {
  if (typeof data === "string" || depth > 2) return textOf(data);
  const { details, message, error, reason } = fieldsOf(data);
  for (const place of [details, message, error, reason]) {
    const cause = place === undefined ? undefined : causeIn(place, depth + 1);
    if (cause) return cause;
  }
  return undefined;
}

export function describeRpcError({ message, rpc }: RpcError): string {
  const cause = causeIn(rpc.data);
  const whole = cause && !message.includes(cause) ? `${message}: ${cause}` : message;
  return whole.length > longestCause ? `${whole.slice(0, longestCause)}…` : whole;
}

/** How agents write a provider's status: `429 …`, `Error: 429 …`, `status 429`, `HTTP 429`, `(429)`, `"code":429`. */
const statusInText =
  /(?:^|error: |\bstatus(?: ?code)?"?[:=]? ?|\bHTTP |\berror code: |"code": ?|\((?=\d{3}\)))([45]\d\d)(?![\w-]|\.\d)/im;

const spentQuota = /insufficient.(quota|balance|credits)|usage.?limit|credit balance/i;
const badRequest = /invalid.request|model.not.found|context.(length|window)|prompt is too long/i;
const busyProvider = /rate.?limit|too many requests|overloaded|high demand|server.error|service unavailable/i;
const brokenConnection =
  /ECONNRESET|ETIMEDOUT|socket hang up|(?:^|: )terminated$|stream disconnected|transport error|connection (error|reset)|error decoding response body/im;

export function statusIn(text: string): number | undefined {
  const digits = statusInText.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** Whether a provider's failure may pass by itself. Agents give little but text, so often it cannot be told. */
export function isRetryable(text: string, status: number | undefined = statusIn(text)): boolean | undefined {
  // Some providers answer 429 when the money has run out.
  if (spentQuota.test(text)) return false;
  if (status !== undefined) return status === 408 || status === 429 || (status >= 500 && status !== 501);
  if (badRequest.test(text)) return false;
  return busyProvider.test(text) || brokenConnection.test(text) ? true : undefined;
}

/** The provider's HTTP status, where the agent passed it on. */
function statusOf(error: RpcError): number | undefined {
  const { http_status, status, statusCode } = fieldsOf(error.rpc.data);
  // An agent that uses statuses as its codes also gives 500 for a failure that has none.
  const code = error.rpc.code === 500 ? undefined : error.rpc.code;
  const fields = [http_status, status, statusCode, code].map(numberOf);
  return fields.find((value = 0) => value >= 400 && value < 600) ?? statusIn(describeRpcError(error));
}

export function isRetryableRpcError(error: RpcError): boolean | undefined {
  const kind = textOf(fieldsOf(error.rpc.data).errorKind) ?? "";
  return isRetryable(`${kind}\n${describeRpcError(error)}`, statusOf(error));
}

/** ACP's own code, or a provider's 401 that the agent passed on. */
export function isAuthFailure(error: RpcError): boolean {
  const { code } = error.rpc;
  if (code === rpcCodes.authRequired || statusOf(error) === 401) return true;
  return code === rpcCodes.internalError && /(?:^|[\s(])401(?:[\s):,]|$)/.test(describeRpcError(error));
}
