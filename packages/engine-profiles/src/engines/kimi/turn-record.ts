import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Dialect, HiddenFailure, TurnUsage } from "@rollcall/acp-client";
import { numberAt, textAt, valueAt } from "@rollcall/helpers";
import { followRecords, pathsIn, readTail, retryNotice } from "../../agent-logs.js";
import { requestTokens } from "../../usage.js";

/** Kimi writes its record a moment after it has answered. */
const patienceMs = 2000;

const turnEndLine = /^\{"type":"turn\.ended".*\}(?=\n)/gm;
const stepEndLine = /^\{"type":"context\.append_loop_event"[^{\n]*\{"type":"step\.end".*\}(?=\n)/gm;

/** Kimi ends a failed turn like any other, even after half an answer. Only its record of the session tells. */
export function lookUpFailureIn(home: string): NonNullable<Dialect["lookUpFailure"]> {
  return async ({ sessionId, sentAt }) => {
    const agents = await findAgentsFolder(home, sessionId);
    const tail = agents && (await tailWithTurnEnd(join(agents, "main", "wire.jsonl"), sentAt));
    return tail ? readFailure(tail, sentAt) : undefined;
  };
}

/** Its records, one for the session and one for each subagent, also have the tokens and the retries. */
export function followTurnIn(home: string): NonNullable<Dialect["followTurn"]> {
  return async (sessionId, { emit, reportTokens }) => {
    const agents = await findAgentsFolder(home, sessionId);
    const listFiles = async () =>
      (agents ? await pathsIn(agents) : []).map((path) => join(path, "wire.jsonl"));
    return followRecords(listFiles, (record) => {
      const type = textAt(record, "type");
      if (type === "usage.record") reportTokens(readTokens(valueAt(record, "usage")));
      if (type !== "turn.step.retrying") return;
      const [attempt, waitMs] = [numberAt(record, "failedAttempt"), numberAt(record, "delayMs")];
      emit(retryNotice({ attempt, waitMs, cause: textAt(record, "errorMessage") }));
    });
  };
}

async function findAgentsFolder(home: string, sessionId: string): Promise<string | undefined> {
  const workspaces = await pathsIn(join(home, "sessions"));
  return workspaces.map((workspace) => join(workspace, sessionId, "agents")).find(existsSync);
}

function readTokens(usage: unknown): TurnUsage {
  const count = (name: string) => numberAt(usage, name) ?? 0;
  return requestTokens({
    uncached: count("inputOther"),
    cachedRead: count("inputCacheRead"),
    cachedWrite: count("inputCacheCreation"),
    output: count("output"),
  });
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
