import { join } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { numberAt, valueAt } from "@rollcall/helpers";
import { followRecords, pathsIn } from "../../agent-logs.js";
import { requestTokens } from "../../usage.js";

/** The adapter reports no tokens, but pi records them with each answer and each compaction. */
export function followTurnIn(home: string): NonNullable<Dialect["followTurn"]> {
  return (sessionId, { reportTokens }) => {
    let file: string | undefined;
    const listFiles = async () => {
      // A new session has no record before its first answer.
      file ??= await findRecord([home], sessionId);
      return file ? [file] : [];
    };
    return followRecords(listFiles, (record) => {
      const usage = valueAt(record, "message", "usage") ?? valueAt(record, "usage");
      if (!usage) return;
      const count = (name: string) => numberAt(usage, name) ?? 0;
      reportTokens(
        requestTokens({
          uncached: count("input"),
          cachedRead: count("cacheRead"),
          cachedWrite: count("cacheWrite"),
          output: count("output"),
          thought: numberAt(usage, "reasoning"),
        }),
      );
    });
  };
}

/** In pi and its forks, a record is `sessions/WORKSPACE/TIME_ID.jsonl`. */
export async function findRecord(
  dataFolders: readonly string[],
  sessionId: string,
): Promise<string | undefined> {
  for (const folder of dataFolders) {
    for (const workspace of await pathsIn(join(folder, "sessions"))) {
      const file = (await pathsIn(workspace)).find((path) => path.endsWith(`_${sessionId}.jsonl`));
      if (file) return file;
    }
  }
  return undefined;
}
