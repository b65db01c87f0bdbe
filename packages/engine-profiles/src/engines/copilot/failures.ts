import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dialect } from "@rollcall/acp-client";
import { readCopilotFailure, readCopilotNotice } from "./wire.js";

const recordLagMs = 2000;

/**
 * It reports a provider's failure as a chunk of text that starts with `Error: `. A model can write such a chunk too,
 * and only Copilot's own record of the session tells the two apart. With no record, it is a failure.
 */
export function tellingErrorsFromAnswers(home: string): Dialect {
  /** By running session, the chunk that was let through as the model's. */
  const running = new Map<string, string | undefined>();
  const stateOf = (sessionId: string) => lastEvent(join(home, "session-state", sessionId, "events.jsonl"));

  return {
    async followTurn(sessionId) {
      running.set(sessionId, undefined);
      return async () => void running.delete(sessionId);
    },
    readNotice(text) {
      const notice = readCopilotNotice(text);
      if (notice?.level !== "error" || running.size === 0) return notice;
      if ([...running.keys()].some((id) => (stateOf(id) ?? "session.error") === "session.error"))
        return notice;
      for (const id of running.keys()) running.set(id, notice.text);
      return undefined;
    },
    // The record can lag behind the chunk, so it is read again when the turn has ended.
    async lookUpFailure({ sessionId }) {
      const chunk = running.get(sessionId);
      if (chunk === undefined) return undefined;
      const deadline = Date.now() + recordLagMs;
      while (stateOf(sessionId) === "user.message" && Date.now() < deadline) await sleep(100);
      return stateOf(sessionId) === "assistant.message" ? undefined : readCopilotFailure([chunk]);
    },
  };
}

function lastEvent(record: string): string | undefined {
  try {
    const events = readFileSync(record, "utf8").matchAll(
      /^\{"type":"((?:user|assistant)\.message|session\.error)"/gm,
    );
    return [...events].at(-1)?.[1];
  } catch {
    return undefined;
  }
}
