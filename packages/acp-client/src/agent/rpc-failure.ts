import { RpcError } from "@rollcall/acp-transport";
import {
  type ErrorDetails,
  type FailureReason,
  fieldsOf,
  numberOf,
  rpcCodes,
  textOf,
} from "@rollcall/helpers";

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

const spentFunds =
  /insufficient.(quota|balance|credits|funds)|(usage|spend(ing)?).?limit|credit balance|(out of|all available) credits|billing.error|payment required|hit your ((session|weekly) )?limit/i;
/** Some providers also say this of a limit for each minute. */
const exceededQuota = /quota.{0,20}(exceeded|exhausted|will reset)|(exceeded|exhausted).{0,30}quota/i;
const shortWindow = /per.?(second|minute)|\b[RT]PM\b/i;
const longWindow = /per.?(day|week|month)|daily|weekly|monthly/i;
const longestRateLimitMs = 5 * 60_000;
const overload = /overloaded|high demand|at capacity|no capacity|service unavailable/i;
const rateLimit = /rate.?limit|too many requests|resource.{0,10}exhausted/i;
const badRequest = /invalid.request|model.not.found|context.(length|window)|prompt is too long/i;
const passingFault =
  /server.error|ECONNRESET|ETIMEDOUT|socket hang up|(?:^|: )terminated$|stream (disconnected|ended without|closed before)|transport error|connection (error|reset)|error decoding response body/im;

/** `try again in 1m30s`, `retry after 20 seconds`, `resets in 2 days 3 hours`, `"retryDelay":"34s"`. */
const waitInText =
  /(?:(?:try again|retry|resets?) (?:in|after)|retryDelay\W{1,5}) ?((?:\d[\d.]{0,15} ?[a-z]{1,12},? ?(?:and )?){1,4})/i;
const waitHeader = /retry-after(-ms)?"?[:=] ?"?(\d{1,12})(?![\d-])/i;
const msPerUnit: readonly [RegExp, number][] = [
  [/^(ms|milliseconds?)$/, 1],
  [/^(s|secs?|seconds?)$/, 1000],
  [/^(m|mins?|minutes?)$/, 60_000],
  [/^(h|hrs?|hours?)$/, 3_600_000],
  [/^(d|days?)$/, 86_400_000],
];

/** Whether, why and when to send a failed request again. */
export type RetryAdvice = Pick<ErrorDetails, "retryable" | "reason" | "retryAfterMs">;

/** What is known of a provider's failure. The rest is read from the message. */
interface ProviderFailure extends RetryAdvice {
  message: string;
  status?: number;
}

export function statusIn(text: string): number | undefined {
  const digits = statusInText.exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

/** Agents give little but text, so often some of it cannot be told. */
export function adviceFor(failure: ProviderFailure): RetryAdvice {
  const { message, status = statusIn(message), retryAfterMs = waitIn(message) } = failure;
  const reason = failure.reason ?? reasonOf(message, status, retryAfterMs);
  // An agent may call every 429 retryable, but some providers answer so when the money has run out.
  if (reason) return { retryable: reason !== "quota", reason, retryAfterMs };
  const retryable = failure.retryable ?? mayPass(message, status);
  return { retryable, retryAfterMs: retryable ? retryAfterMs : undefined };
}

function reasonOf(text: string, status: number | undefined, waitMs = Infinity): FailureReason | undefined {
  if (status === 402 || spentFunds.test(text)) return "quota";
  if (exceededQuota.test(text) && !/disk quota/i.test(text)) {
    const isBrief = shortWindow.test(text) || waitMs <= longestRateLimitMs;
    return isBrief && !longWindow.test(text) ? "rate-limit" : "quota";
  }
  if (mayPass(text, status) === false) return undefined;
  if (status === 503 || status === 529 || overload.test(text)) return "overloaded";
  return status === 429 || rateLimit.test(text) ? "rate-limit" : undefined;
}

function mayPass(text: string, status: number | undefined): boolean | undefined {
  if (status !== undefined) return status === 408 || status === 429 || (status >= 500 && status !== 501);
  if (badRequest.test(text)) return false;
  return passingFault.test(text) || undefined;
}

function waitIn(text: string): number | undefined {
  const [, inMs, header] = waitHeader.exec(text) ?? [];
  if (header) return Number(header) * (inMs ? 1 : 1000);
  const parts = (waitInText.exec(text)?.[1] ?? "").toLowerCase().matchAll(/([\d.]+) ?([a-z]+)/g);
  let total = 0;
  for (const [, amount, unit = ""] of parts)
    total += Number(amount) * (msPerUnit.find(([names]) => names.test(unit))?.[1] ?? 0);
  return Math.round(total) || undefined;
}

/** The provider's HTTP status, where the agent passed it on. */
function statusOf(error: RpcError): number | undefined {
  const { http_status, status, statusCode } = fieldsOf(error.rpc.data);
  // An agent that uses statuses as its codes also gives 500 for a failure that has none.
  const code = error.rpc.code === 500 ? undefined : error.rpc.code;
  const fields = [http_status, status, statusCode, code].map(numberOf);
  return fields.find((value = 0) => value >= 400 && value < 600) ?? statusIn(describeRpcError(error));
}

function reasonOfCode({ message, rpc }: RpcError): FailureReason | undefined {
  if (rpc.code === rpcCodes.overloaded) return "overloaded";
  // Before ACP gave this code to a spent quota, it was in use for any 429, under this title.
  return rpc.code === rpcCodes.quotaExceeded && message !== "Rate limited" ? "quota" : undefined;
}

export function adviceForRpcError(error: RpcError): RetryAdvice {
  const { errorKind, retryAfterMs, resetsAt } = fieldsOf(error.rpc.data);
  const waitMs = numberOf(retryAfterMs) ?? Date.parse(textOf(resetsAt) ?? "") - Date.now();
  return adviceFor({
    message: `${textOf(errorKind) ?? ""}\n${describeRpcError(error)}`,
    status: statusOf(error),
    reason: reasonOfCode(error),
    retryAfterMs: Number.isFinite(waitMs) ? Math.max(0, waitMs) : undefined,
  });
}

/** Adds what an agent told in another way to the `data` of its error. */
export function withDetails(
  error: unknown,
  details: Pick<ProviderFailure, "status" | "retryAfterMs"> = {},
): unknown {
  if (!(error instanceof RpcError) || details.status === undefined) return error;
  const { code, method, data } = error.rpc;
  const own = typeof data === "string" ? { details: data } : fieldsOf(data);
  return new RpcError(code, error.message, { method, data: { ...details, ...own } });
}

/** ACP's own code, or a provider's 401 that the agent passed on. */
export function isAuthFailure(error: RpcError): boolean {
  const { code } = error.rpc;
  if (code === rpcCodes.authRequired || statusOf(error) === 401) return true;
  return code === rpcCodes.internalError && /(?:^|[\s(])401(?:[\s):,]|$)/.test(describeRpcError(error));
}
