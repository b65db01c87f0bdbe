import type { Dialect, TurnUsage, VendorContext } from "@rollcall/acp-client";
import { numberAt, textAt, valueAt } from "@rollcall/helpers";
import { requestTokens } from "../../usage.js";

/** Grok can retry a failing provider for many minutes, and says so nowhere else. */
export function showRetries(params: unknown, context: VendorContext): void {
  const update = valueAt(params, "update");
  if (textAt(update, "sessionUpdate") !== "retry_state") return;
  const cause = textAt(update, "reason") ?? textAt(update, "message") ?? "The request to the model failed";
  if (textAt(update, "type") !== "retrying") {
    return context.emit({ type: "notice", level: "error", text: cause, raw: params });
  }
  const count = [numberAt(update, "attempt"), numberAt(update, "max_retries")].filter(Boolean).join(" of ");
  context.emit({ type: "notice", level: "warning", text: `Retry ${count}: ${cause}`, raw: params });
}

/** Only the first failure is shown, and not each attempt to start the server again. */
export function showMcpFailure(params: unknown, context: VendorContext): void {
  const reason = textAt(params, "reason");
  if (textAt(params, "status") !== "unavailable" || reason === "restart_failed") return;
  // The detail names the Rust types that the error passed through.
  const cause = textAt(params, "detail")?.replace(/^.*\] error: /s, "") ?? reason;
  const text = `The MCP server "${textAt(params, "name")}" is unavailable: ${cause}`;
  context.emit({ type: "notice", level: "warning", text, raw: params });
}

/** The figures beside `usage` are those of the last request alone. */
export function readUsage(response: unknown): TurnUsage {
  const count = (name: string) => numberAt(response, "_meta", "usage", name);
  return {
    inputTokens: count("inputTokens"),
    outputTokens: count("outputTokens"),
    thoughtTokens: count("reasoningTokens"),
    cachedReadTokens: count("cachedReadTokens"),
    cachedWriteTokens: count("cacheCreationTokens"),
    totalTokens: count("totalTokens"),
  };
}

/** Grok says when each of the model's responses has ended, with the provider's count of tokens. */
export function countResponse(params: unknown, context: VendorContext): void {
  if (textAt(params, "update", "sessionUpdate") !== "response_completed") return;
  const usage = valueAt(params, "update", "usage");
  if (!usage) return;
  const count = (name: string) => numberAt(usage, name) ?? 0;
  context.reportTokens?.(
    requestTokens({
      uncached: count("input_tokens"),
      cachedRead: count("cache_read_input_tokens"),
      cachedWrite: count("cache_creation_input_tokens"),
      output: count("output_tokens"),
      thought: count("reasoning_tokens"),
    }),
  );
}

/** Grok can lose the response to a prompt. The id tells this turn's signal from an earlier turn's. */
export function endTurn(params: unknown, context: VendorContext): void {
  const stopReason = textAt(params, "stopReason");
  const promptId = textAt(params, "promptId") ?? context.turnId;
  if (promptId === context.turnId && stopReason !== undefined) context.endTurn(stopReason);
}

/** Only the completion signal has these stop reasons: the lost response would have been an error. */
export const readFailure: NonNullable<Dialect["readFailure"]> = ({ stopReason }, { errors }) => {
  if (stopReason !== "error" && stopReason !== "rate_limit") return undefined;
  const message = errors.at(-1) ?? `it stopped with "${stopReason}"`;
  return { message, auth: message.startsWith("Unauthorized") };
};
