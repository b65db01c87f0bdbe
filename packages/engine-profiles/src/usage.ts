import type { Dialect, TurnUsage } from "@rollcall/acp-client";
import { listAt, numberAt, textAt } from "@rollcall/helpers";

/** A request's tokens, from an engine that counts the cached ones apart. `output` includes `thought`. */
export function requestTokens(counts: {
  uncached: number;
  cachedRead: number;
  cachedWrite: number;
  output: number;
  thought?: number;
}): TurnUsage {
  const { uncached, cachedRead, cachedWrite, output, thought } = counts;
  const inputTokens = uncached + cachedRead + cachedWrite;
  return {
    inputTokens,
    outputTokens: output,
    thoughtTokens: thought,
    cachedReadTokens: cachedRead,
    cachedWriteTokens: cachedWrite,
    totalTokens: inputTokens + output,
  };
}

/** For an engine whose ids are `PROVIDER/MODEL`. The model's own id can hold more slashes. */
export const modelAfterProvider: Dialect["readModel"] = (id) => id?.slice(id.indexOf("/") + 1);

/**
 * For an engine that takes aliases, and ends a turn with each model's tokens. Subagents and side requests can use other
 * models, so the turn's own is the one whose tokens come nearest to the turn's.
 */
export const mainModel: Dialect["readModel"] = (_id, end) => {
  const own = numberAt(end, "usage", "totalTokens") ?? 0;
  const distance = (entry: unknown) =>
    Math.abs(
      own -
        (numberAt(entry, "token_count", "totalTokens") ??
          numberAt(entry, "token_count", "input_tokens") ??
          0),
    );
  const used = listAt(end, "_meta", "quota", "model_usage").toSorted((a, b) => distance(a) - distance(b));
  return textAt(used[0], "model");
};
