import { RpcError } from "@rollcall/acp-transport";
import { expect, it } from "vitest";
import { adviceForRpcError, isAuthFailure } from "../src/agent/rpc-failure.js";

const internal = -32603;

it.each<[boolean | undefined, number, string, unknown?]>([
  [false, internal, "Internal error", { message: "API error", http_status: 400 }],
  [true, -32003, "Rate limited", "API error (status 429 Too Many Requests): slow down"],
  [true, internal, "Internal error", { details: "503 upstream" }],
  [false, internal, "Internal error", { details: "404 no such route" }],
  [true, internal, "Internal error: API Error: Request rejected (429) · wait", { errorKind: "rate_limit" }],
  [false, internal, "There's an issue with the selected model", { errorKind: "model_not_found" }],
  [true, internal, "exceeded retry limit, last status: 429 Too Many Requests"],
  [false, internal, '{"error":{"message":"No","type":"invalid_request_error"}}'],
  [true, internal, "stream disconnected before completion"],
  [true, 429, "Try again later."],
  [true, 500, "terminated"],
  [false, internal, "429 You exceeded your quota (insufficient_quota)"],
  [false, internal, "HTTP 501: not implemented"],
  // An agent's own code 500 says nothing of the provider, and nor does a number that is no status.
  [undefined, 500, "Something failed"],
  [undefined, internal, "Could not read line 503 of notes.txt at http://localhost:500/429"],
  [undefined, internal, "The command was terminated by a signal"],
])("retryable is %s for the error %i %j", (expected, code, message, data) => {
  expect(adviceForRpcError(new RpcError(code, message, { data })).retryable).toBe(expected);
});

const overQuota = "You exceeded your current quota, please check your plan and billing details.";

it.each<[string | undefined, number | undefined, number, string, unknown?]>([
  ["rate-limit", undefined, internal, "429 Slow down"],
  ["rate-limit", undefined, -32003, "Rate limited", "API error (status 429 Too Many Requests): slow down"],
  ["rate-limit", 1898, internal, "Rate limit reached for requests. Please try again in 1.898s. Visit us."],
  ["rate-limit", 120, internal, "Rate limit reached. Please try again in 120ms."],
  ["rate-limit", 360_000, internal, "Rate limit reached. Please try again in 6m0s."],
  ["rate-limit", 20_000, internal, "429 Please retry after 20 seconds."],
  ["rate-limit", 7000, internal, "429 Slow down retry-after-ms=7000"],
  ["rate-limit", undefined, internal, "429 Please retry after 2 attempts."],
  ["rate-limit", 34_000, 429, `${overQuota} Please retry in 34s.`],
  ["rate-limit", undefined, 429, "Quota exceeded for metric 'Requests per minute'"],
  ["overloaded", undefined, -32004, "At capacity"],
  ["overloaded", 1500, -32004, "Busy", { retryAfterMs: 1500 }],
  ["overloaded", undefined, internal, "API Error: 529 Try later"],
  ["overloaded", undefined, internal, "429 The engine is currently overloaded"],
  ["quota", undefined, -32003, "You reached the rate limit of your plan"],
  ["quota", 0, -32003, "Quota exceeded", { resetsAt: "2020-01-01T00:00:00Z" }],
  ["quota", undefined, -32003, "Quota exceeded", { resetsAt: "soon" }],
  ["quota", undefined, internal, "Quota exceeded. Check your plan and billing details."],
  ["quota", undefined, internal, `429 ${overQuota}`],
  ["quota", 34_000, 429, `${overQuota} GenerateRequestsPerDay. Please retry in 34s.`],
  ["quota", 183_600_000, internal, "You've hit your usage limit. Try again in 2 days 3 hours."],
  ["quota", undefined, internal, "HTTP 402: add funds"],
  [undefined, undefined, internal, "500 Something broke"],
  [undefined, undefined, internal, "400 No such field: rate_limit. Try again in 5s."],
  [undefined, undefined, internal, "EDQUOT: disk quota exceeded, write"],
])("the reason is %s and the wait %s ms for the error %i %j", (reason, waitMs, code, message, data) => {
  const advice = adviceForRpcError(new RpcError(code, message, { data }));
  expect([advice.reason, advice.retryAfterMs]).toEqual([reason, waitMs]);
  expect(reason && advice.retryable).toBe(reason && reason !== "quota");
});

it("counts the wait for a quota up to its reset", () => {
  const data = { resetsAt: new Date(Date.now() + 3_600_000).toISOString() };
  const { retryAfterMs } = adviceForRpcError(new RpcError(-32003, "Quota exceeded", { data }));
  expect(retryAfterMs).toBeCloseTo(3_600_000, -5);
});

it("takes a 401 for a refused key under any code", () => {
  expect(isAuthFailure(new RpcError(500, '{"error":{"code":401}}'))).toBe(true);
});
