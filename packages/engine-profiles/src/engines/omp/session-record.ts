import type { Dialect } from "@rollcall/acp-client";
import { numberAt, parseJson, textAt, valueAt } from "@rollcall/helpers";
import { readTail } from "../../agent-logs.js";
import { findRecord } from "../pi/session-record.js";

/** It sends a failure as message text, and ends the turn like any other. Only its record of the session tells. */
export function lookUpFailureIn(dataFolders: readonly string[]): NonNullable<Dialect["lookUpFailure"]> {
  const files = new Map<string, string | undefined>();
  return async ({ sessionId, sentAt }) => {
    const file = files.get(sessionId) ?? (await findRecord(dataFolders, sessionId));
    files.set(sessionId, file);
    const lines = (file && (await readTail(file)))?.split("\n") ?? [];
    const messageIn = (line = "") => valueAt(parseJson(line), "message");
    const answer = messageIn(lines.findLast((line) => textAt(messageIn(line), "role") === "assistant"));
    if (textAt(answer, "stopReason") !== "error" || (numberAt(answer, "timestamp") ?? 0) < sentAt)
      return undefined;
    return { message: textAt(answer, "errorMessage") ?? "no cause was recorded" };
  };
}
