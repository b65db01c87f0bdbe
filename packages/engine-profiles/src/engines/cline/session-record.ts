import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { numberAt, parseJson, valueAt } from "@rollcall/helpers";

/** It reports no tokens, but records the session's total, its subagents included and the model's thoughts left out. */
export function followTurnIn(dataFolder: string): NonNullable<Dialect["followTurn"]> {
  return async (sessionId, { reportTokens }) => {
    const file = join(dataFolder, "sessions", sessionId, `${sessionId}.json`);
    const readTotal = async () =>
      valueAt(parseJson(await readFile(file, "utf8").catch(() => "")), "metadata", "aggregateUsage");
    const before = await readTotal();
    return async () => {
      const after = await readTotal();
      const growth = (name: string) =>
        Math.max(0, (numberAt(after, name) ?? 0) - (numberAt(before, name) ?? 0));
      const [inputTokens, outputTokens] = [growth("inputTokens"), growth("outputTokens")];
      reportTokens({
        inputTokens,
        outputTokens,
        cachedReadTokens: growth("cacheReadTokens"),
        cachedWriteTokens: growth("cacheWriteTokens"),
        totalTokens: inputTokens + outputTokens,
        partial: true,
      });
    };
  };
}
