import { readdir } from "node:fs/promises";
import { join } from "node:path";
import type { Dialect } from "@rollcall/acp-client";
import { numberAt, parseJson, textAt } from "@rollcall/helpers";
import { followRecords, readTail, retryNotice } from "../../agent-logs.js";

/** What it tells no client, and writes to the logs in its data folder. */
export function readingLogs(dataFolder: string): Dialect {
  const logs = join(dataFolder, "v2", "observability");
  return {
    followTurn(sessionId, { emit }) {
      let cause: string | undefined;
      return followRecords(
        () => latestFiles(join(logs, "logs"), ".log"),
        (record) => {
          if (textAt(record, "session_id") !== sessionId) return;
          const status = numberAt(record, "response_status");
          if (status) cause = `The model's server answered HTTP ${status}`;
          if (textAt(record, "event") !== "llm_retry" || textAt(record, "status") !== "waiting") return;
          emit(
            retryNotice({
              attempt: numberAt(record, "retry_attempt"),
              waitMs: numberAt(record, "delay_ms"),
              cause,
            }),
          );
          cause = undefined;
        },
      );
    },
    async findFailedServers({ since }) {
      const tails = await Promise.all((await latestFiles(join(logs, "events"), ".jsonl")).map(readTail));
      return tails
        .flatMap((tail = "") => tail.split("\n"))
        .filter((line) => line.includes('"Failed to connect MCP server"'))
        .map((line) => parseJson(line))
        .filter((event) => (numberAt(event, "tsMs") ?? 0) >= since)
        .flatMap((event) => textAt(event, "fields", "serverName") ?? []);
    },
  };
}

/** Its logs are named by date or by hour, and a turn can go on from one into the next. */
async function latestFiles(folder: string, extension: string): Promise<string[]> {
  const names = await readdir(folder, { recursive: true }).catch(() => []);
  return names
    .filter((name) => name.endsWith(extension))
    .sort()
    .slice(-2)
    .map((name) => join(folder, name));
}
