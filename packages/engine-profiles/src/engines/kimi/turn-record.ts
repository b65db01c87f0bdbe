import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dialect, HiddenFailure } from "@rollcall/acp-client";
import { numberAt, textAt, valueAt } from "@rollcall/helpers";
import { readTail } from "../../agent-logs.js";

/** Kimi writes its record a moment after it has answered. */
const patienceMs = 2000;

const turnEndLine = /^\{"type":"turn\.ended".*\}(?=\n)/gm;
const stepEndLine = /^\{"type":"context\.append_loop_event"[^{\n]*\{"type":"step\.end".*\}(?=\n)/gm;

/** Kimi ends a failed turn like any other, even after half an answer. Only its record of the session tells. */
export function lookUpFailureIn(home: string): NonNullable<Dialect["lookUpFailure"]> {
  return async ({ sessionId, sentAt }) => {
    const sessions = join(home, "sessions");
    for (const workspace of await readdir(sessions).catch(() => [])) {
      const file = join(sessions, workspace, sessionId, "agents", "main", "wire.jsonl");
      const tail = await tailWithTurnEnd(file, sentAt);
      if (tail !== undefined) return readFailure(tail, sentAt);
    }
    return undefined;
  };
}

function readFailure(tail: string, sentAt: number): HiddenFailure | undefined {
  const ending = lastRecord(tail, turnEndLine, sentAt);
  if (textAt(ending, "reason") === "failed") {
    const [message, code] = ["message", "code"].map((key) => textAt(ending, "error", key));
    // Where it does not say yes, the status in the message decides.
    const retryable = valueAt(ending, "error", "retryable") === true || undefined;
    return { message: `${message ?? "no cause was recorded"} (${code ?? "no code"})`, retryable };
  }
  // A whole answer ends with the provider's reason for stopping, or at least with its count of tokens.
  const step = valueAt(lastRecord(tail, stepEndLine, sentAt), "event");
  const isCut = numberAt(step, "usage", "output") === 0 && !textAt(step, "providerFinishReason");
  return isCut ? { message: "the model's stream ended before its answer did", retryable: true } : undefined;
}

/** The end of the file, once the turn's end is in it or patience has run out. Nothing if there is no such file. */
async function tailWithTurnEnd(file: string, sentAt: number): Promise<string | undefined> {
  const deadline = Date.now() + patienceMs;
  for (;;) {
    const tail = await readTail(file);
    if (tail === undefined || lastRecord(tail, turnEndLine, sentAt) || Date.now() > deadline) return tail;
    await sleep(5);
  }
}

function lastRecord(tail: string, lines: RegExp, since: number): unknown {
  const line = tail.match(lines)?.at(-1);
  const record: unknown = line && JSON.parse(line);
  return (numberAt(record, "time") ?? 0) >= since ? record : undefined;
}
