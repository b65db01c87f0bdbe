import type { Dialect } from "@rollcall/acp-client";
import { textAt } from "@rollcall/helpers";
import { startedByCall } from "../../subagents.js";

/** A subagent's calls are marked, but its text is not. Its parent says nothing while the `task` call is open. */
export const readCopilotSubagent: NonNullable<Dialect["readSubagent"]> = (update, openCalls) => {
  const agentId = textAt(update, "_meta", "github.com/copilot", "agentId");
  const isMessage =
    update.sessionUpdate === "agent_message_chunk" || update.sessionUpdate === "agent_thought_chunk";
  if (agentId === undefined && !isMessage) return undefined;
  const task = openCalls().findLast(({ input }) => textAt(input, "agent_type") !== undefined);
  return startedByCall(task?.id) ?? (agentId === undefined ? undefined : { id: agentId });
};
