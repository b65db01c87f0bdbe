import type { Subagent } from "@rollcall/acp-client";

/** A subagent that has no id of its own goes by that of the call which started it. */
export function startedByCall(parentCallId: string | undefined): Subagent | undefined {
  return parentCallId === undefined ? undefined : { id: parentCallId, parentCallId };
}
