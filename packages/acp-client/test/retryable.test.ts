import { RpcError } from "@rollcall/acp-transport";
import { expect, it } from "vitest";
import { isAuthFailure, isRetryableRpcError } from "../src/agent/rpc-failure.js";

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
  expect(isRetryableRpcError(new RpcError(code, message, { data }))).toBe(expected);
});

it("takes a 401 for a refused key under any code", () => {
  expect(isAuthFailure(new RpcError(500, '{"error":{"code":401}}'))).toBe(true);
});
