import type { Dialect } from "@rollcall/acp-client";
import { textAt, valueAt } from "@rollcall/helpers";

const trialMs = 20_000;

/**
 * When a provider closes its stream early and with no error, Grok takes the part that came for the whole answer.
 * The one sign is that the count of tokens, which comes last, is missing. Some providers never send one, so
 * `omitsCounts` is asked about a model that has not sent one yet.
 */
export function findCutStreams(
  omitsCounts: (model: string) => Promise<boolean> = async () => true,
): NonNullable<Dialect["lookUpFailure"]> {
  const sendsCounts = new Map<string, boolean>();
  return async ({ sessionId, model = "", clues: { reports = [] } = {} }) => {
    const counted = reports
      .filter(({ raw }) => textAt(raw, "update", "sessionUpdate") === "response_completed")
      .filter(({ raw }) => textAt(raw, "sessionId") === sessionId)
      .map(({ raw }) => valueAt(raw, "update", "usage") !== undefined);
    if (counted.includes(true)) sendsCounts.set(model, true);
    if (counted.at(-1) !== false) return undefined;
    if (!sendsCounts.has(model) && (await omitsCounts(model))) sendsCounts.set(model, false);
    if (sendsCounts.get(model) === false) return undefined;
    return { message: "the model's stream ended before its answer did", retryable: true };
  };
}

/** Asks for one token, and tells whether the answer came whole and with no count. In doubt, it did not. */
export async function endpointOmitsCounts(url: string, apiKey: string, model: string): Promise<boolean> {
  const stream = await fetch(`${url.replace(/\/$/, "")}/chat/completions`, {
    method: "POST",
    headers: { authorization: `Bearer ${apiKey}`, "content-type": "application/json" },
    body: JSON.stringify({
      model,
      messages: [{ role: "user", content: "Hi" }],
      max_tokens: 1,
      stream: true,
      stream_options: { include_usage: true },
    }),
    redirect: "error",
    signal: AbortSignal.timeout(trialMs),
  })
    .then((response) => response.text())
    .catch(() => "");
  return /"finish_reason": ?"/.test(stream) && !/"prompt_tokens"/.test(stream);
}
