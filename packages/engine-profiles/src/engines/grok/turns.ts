import type { TurnUsage, VendorContext } from "@rollcall/acp-client";
import { field, numberAt, textAt } from "../../wire/fields.js";

/** Grok can retry a failing provider for many minutes, and says so nowhere else. */
export function showRetries(params: unknown, context: VendorContext): void {
  const update = field(params, "update");
  if (textAt(update, "sessionUpdate") !== "retry_state") return;
  const cause = textAt(update, "reason") ?? textAt(update, "message") ?? "The request to the model failed";
  if (textAt(update, "type") !== "retrying") {
    return context.emit({ type: "notice", level: "error", text: cause, raw: params });
  }
  const count = [numberAt(update, "attempt"), numberAt(update, "max_retries")].filter(Boolean).join(" of ");
  context.emit({ type: "notice", level: "warning", text: `Retry ${count}: ${cause}`, raw: params });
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
