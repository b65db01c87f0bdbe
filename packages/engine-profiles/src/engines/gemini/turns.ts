import type { Dialect, Notice } from "@rollcall/acp-client";
import { fieldsOf, numberAt, textAt, valueAt } from "@rollcall/helpers";

const retryLine = /^\[Retry (\d+)\/(\d+)\] (.*)\. Retrying in \w+\.\.\.$/s;

/** It announces each retry as a thought of the model. */
export function readGeminiRetry(update: unknown): Notice | undefined {
  if (textAt(update, "sessionUpdate") !== "agent_thought_chunk") return undefined;
  const text = textAt(update, "content", "text") ?? "";
  return retryLine.test(text) ? { level: "warning", text } : undefined;
}

/** When its last try at a broken stream fails too, the turn ends like any other. A whole answer reports its usage. */
export const readGeminiFailure: NonNullable<Dialect["readFailure"]> = (_result, { reports = [] }) => {
  const last = reports.findLast(({ type }) => type !== "other");
  const [, attempt, attempts, cause] = (last?.type === "notice" && retryLine.exec(last.text)) || [];
  if (Number(attempt) + 1 !== Number(attempts)) return undefined;
  return { message: `the model gave no whole answer in ${attempts} tries (${cause})`, retryable: true };
};

/** It leaves the model's thoughts out of both the output and the total. */
export const readGeminiUsage: NonNullable<Dialect["readUsage"]> = (end) => {
  const usage = fieldsOf(valueAt(end, "usage"));
  const count = (name: string) => numberAt(usage, name) ?? 0;
  const outputTokens = count("outputTokens") + count("thoughtTokens");
  return { ...usage, outputTokens, totalTokens: count("inputTokens") + outputTokens };
};
